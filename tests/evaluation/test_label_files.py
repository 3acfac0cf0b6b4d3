import pytest

from lidwatch.errors import LidwatchError
from lidwatch.evaluation.label_table import read_label_table
from lidwatch.evaluation.labels import Label, Labels, load_labels, save_labels


def table(tmp_path, text):
    (tmp_path / "labels.csv").write_text(text)
    return read_label_table(tmp_path / "labels.csv")


@pytest.mark.parametrize(
    "text",
    [
        "kind,start_s,end_s\nblink,1.5,1.75\nlong_closure,4,6.5\n",
        "My labels\n\nKind;Start (s);End (s)\nBlink;1,5;1,75\n;;\nLong closure;4;6,5\n",
        "onset\tduration\ttrial_type\n1.5\t0.25\tblink\n4\t2.5\tlong-closure\n",
        "start_ms,end_ms,label\n1500,1750,blink\n4000,6500,LONG_CLOSURE\n",
        "start_s,duration_ms,event\n1.5,250,blink\n4,2500,long_closure\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert table(tmp_path, text)[""].events == {"blink": [(1.5, 1.75)], "long_closure": [(4, 6.5)]}


def test_a_table_may_hold_several_recordings_and_one_with_no_event(tmp_path):
    truths = table(
        tmp_path,
        "clip,subject,kind,start_s,end_s\na,p1,yawn,1,4\na,p1,ignore,7,9\nb,p2,,,\n",
    )
    assert truths["a"].events == {"yawn": [(1, 4)]}
    assert truths["a"].ignored == [(7, 9)]
    assert (truths["b"].events, truths["b"].person) == ({"yawn": []}, "p2")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("frame,blink\n1,0\n", "needs the columns start_s and end_s"),
        ("start,end\n30,36\n", "line 2: .* may be seconds, frames or ms"),
        ("start_s,end_s\n1,2\n5,4\n", "line 3: the event ends before it starts"),
        ("start_s,end_s\n1,\n", "line 2: only one of"),
        ("start_s,end_s\n-1,2\n", "line 2: the event starts before the first frame"),
        ("kind,start_s,end_s\nwink,1,2\n", "line 2: 'wink' is no kind"),
        ("kind,start_s,end_s\nblink,1,2\n,3,4\n", "line 3: the event has no kind"),
        ("clip,start_s,end_s\na,1,2\n,3,4\n", "line 3: it names no recording"),
        ("person,start_s,end_s\na,1,2\nb,3,4\n", "line 3: one recording has two people"),
    ],
)
def test_a_table_that_could_mislead_is_refused(tmp_path, text, message):
    with pytest.raises(LidwatchError, match=message):
        table(tmp_path, text)


def labels(*events):
    own = [Label(kind=kind, start_s=at, end_s=at + 1, status=status) for kind, at, status in events]
    return Labels(video="a.mp4", duration_s=100, events=own)


def test_only_what_was_decided_in_the_studio_is_scored(tmp_path):
    half_done = labels(
        ("blink", 5, "confirmed"),
        ("blink", 10, "undecided"),
        ("nod", 12, "rejected"),
        ("yawn", 15, "undecided"),
        ("blink", 20, "confirmed"),
        ("blink", 60, "undecided"),
    )
    save_labels(half_done, tmp_path / "a.json")
    truth = load_labels(tmp_path / "a.json").truth()
    assert truth.events["blink"] == [(5, 6), (20, 21)]
    assert truth.events["nod"] == []
    assert "yawn" not in truth.events
    assert truth.doubtful["blink"] == [(10, 11), (60, 61)]
    assert truth.span_s == (0, 21)


def test_the_reviewed_part_is_all_once_a_kind_is_done_and_nothing_before_any_decision():
    assert labels(("yawn", 5, "confirmed"), ("blink", 9, "undecided")).reviewed_s() == (0, 100)
    assert labels(("blink", 1, "undecided"), ("blink", 9, "rejected")).reviewed_s() == (9, 100)
    assert labels(("blink", 9, "undecided")).truth().events == {}


def test_labels_of_a_newer_version_are_refused(tmp_path):
    path = tmp_path / "a.labels.json"
    path.write_text(labels().model_copy(update={"format_version": 2}).model_dump_json())
    with pytest.raises(LidwatchError, match="format_version"):
        load_labels(path)
