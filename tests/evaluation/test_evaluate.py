import json
import shutil
from fractions import Fraction

import av
import numpy as np
import pytest

from lidwatch import analyze
from lidwatch.errors import LidwatchError
from lidwatch.evaluation.evaluate import evaluate
from lidwatch.evaluation.labels import Label, Labels, save_labels
from lidwatch.evaluation.presenting import write_mistakes
from lidwatch.evaluation.tags import read_tag
from tests.support import lid_signal, run_lidwatch, write_table

NAMES = ("p1_day", "p1_night", "p2_day", "p3_day")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Four recordings of three people at 30 Hz, with blinks at 2, 5 and 8 s."""
    folder, time_s = tmp_path_factory.mktemp("evaluation"), np.arange(360) / 30
    eye = lid_signal(time_s, [(start_s, 0.07, 0.07, 0.15) for start_s in (2, 5, 8)])
    for name in NAMES:
        signal = write_table(folder / f"{name}.csv", time_s=time_s, eye=eye)
        analyze(signal, folder / "results" / name, report=False)
    return folder / "results"


def write_tag(path, frames, blinks):
    ids = {frame: number for number, own in enumerate(blinks, 1) for frame in own}
    rows = [f"{frame}:{ids.get(frame, -1)}:X:X:X:X:X" + ":0" * 12 for frame in frames]
    path.write_text("\n".join(["#message start", "1:1 is no row", "#start", *rows, "#end"]))
    return path


def counts(evaluation, kind="blink"):
    return evaluation.scores[kind][1:4]


def test_the_command_scores_a_folder_with_labels_of_every_form(results, tmp_path):
    (tmp_path / "p1_day.csv").write_text("start_s,end_s\n2,2.3\n5,5.3\n8,8.3\n10,10.3\n")
    (tmp_path / "p1_night.csv").write_text("time_s,eye\n0,1\n")
    (tmp_path / "p1_night.labels.csv").write_text("start_s,end_s\n2,2.3\n5,5.3\n")
    write_tag(tmp_path / "p2_day.tag", range(200), [range(60, 69), range(150, 159)])
    own = [Label(kind="blink", start_s=at, end_s=at + 0.3) for at in (2, 5, 8)]
    save_labels(
        Labels(video="p3_day.mp4", duration_s=12, events=own), tmp_path / "p3_day.labels.json"
    )
    arguments = ("evaluate", results, "--labels", tmp_path, "--person", r"(p\d)_")
    document = json.loads(run_lidwatch(*arguments, "--json").stdout)
    blinks = document["kinds"]["blink"]
    assert [blinks[name] for name in ("people", "hits", "missed", "false")] == [3, 10, 1, 1]
    assert blinks["f1"]["low"] < blinks["f1"]["value"] == pytest.approx(10 / 11)
    assert blinks["start_error_s"]["value"] < 0.04
    assert document["notes"] == []
    printed = run_lidwatch(*arguments, "--mistakes", tmp_path / "wrong.csv").stdout
    assert "0.909 (" in printed
    mistakes = [row.split(",")[:3] for row in (tmp_path / "wrong.csv").read_text().splitlines()[1:]]
    assert mistakes == [["p1_day", "blink", "missed"], ["p1_night", "blink", "false"]]


def test_what_has_no_partner_is_named(results, tmp_path):
    path = tmp_path / "all.csv"
    path.write_text("video,start_s,end_s\nC:\\clips\\P1_day.csv,2,2.3\np9,1,2\np2_day,,\n")
    evaluation = evaluate([results], [path])
    assert counts(evaluation) == (1, 0, 5)
    assert evaluation.notes[:2] == [
        "No labels were found for: p1_night, p3_day.",
        "No result was found for the labels of: p9.",
    ]


def test_a_table_without_a_kind_that_its_fellows_have_says_that_there_was_none(results, tmp_path):
    (tmp_path / "p1_day.csv").write_text("kind,start_s,end_s\nblink,2,2.3\n")
    (tmp_path / "p2_day.csv").write_text("kind,start_s,end_s\nyawn,1,4\n")
    evaluation = evaluate([results], [tmp_path])
    assert (counts(evaluation), counts(evaluation, "yawn")) == ((1, 0, 5), (0, 1, 0))


def test_labels_that_cannot_be_this_recordings_are_refused(results, tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("start_s,end_s\n60,69\n")
    with pytest.raises(LidwatchError, match=r"starts at 60 s, but p1_day\.csv lasts 12"):
        evaluate([results / "p1_day"], [path])
    with pytest.raises(LidwatchError, match="No labels are named after p1_day"):
        evaluate([results], [path])
    with pytest.raises(LidwatchError, match="no finished result"):
        evaluate([tmp_path], [path])


def test_two_results_do_not_share_one_label_file(results, tmp_path):
    for tracker in ("neural", "aam"):
        shutil.copytree(results / "p1_day", tmp_path / tracker / "p1_day")
    (tmp_path / "p1_day.csv").write_text("start_s,end_s\n2,2.3\n")
    with pytest.raises(LidwatchError, match="fits both"):
        evaluate([tmp_path], [tmp_path / "p1_day.csv"])


def test_the_list_of_mistakes_never_replaces_the_labels(results, tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("start_s,end_s\n2,2.3\n")
    with pytest.raises(LidwatchError, match="Choose another name"):
        write_mistakes(evaluate([results / "p1_day"], [path]), path)
    assert path.read_text() == "start_s,end_s\n2,2.3\n"


def test_tags_count_the_frames_of_a_video_that_dropped_some(face, tmp_path):
    ticks = [*range(10), *range(10, 50, 2)]
    with av.open(str(tmp_path / "a.avi"), "w") as container:
        stream = container.add_stream("mpeg4", 30)
        stream.codec_context.height, stream.codec_context.width = face[0].shape
        for tick in ticks:
            picture = av.VideoFrame.from_ndarray(face[tick], "gray")
            picture.pts, picture.time_base = tick, Fraction(1, 30)
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
    result = analyze(tmp_path / "a.avi")
    tag = write_tag(tmp_path / "a.tag", range(1, 40), [range(20, 24), range(35, 38)])
    truth = read_tag(tag, result)
    assert truth.events["blink"] == [pytest.approx((30 / 30, 36 / 30))]
    assert truth.span_s == pytest.approx((1 / 30, 48 / 30))
    (tmp_path / "a.avi").unlink()
    with pytest.raises(LidwatchError, match=r"Put a\.avi beside it"):
        read_tag(tag, result)


def test_a_broken_tag_names_its_line(results, tmp_path):
    (tmp_path / "a.tag").write_text("#start\n0:-1:X\nblink here\n")
    with pytest.raises(LidwatchError, match="line 3"):
        evaluate([results / "p1_day"], [tmp_path / "a.tag"])
