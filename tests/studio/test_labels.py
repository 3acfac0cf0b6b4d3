"""What labels claim, and changing them an event at a time."""

from contextlib import nullcontext, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lidwatch.evaluation import compare
from lidwatch.evaluation.labels import Label, Labels, Marked, load_labels, save_labels
from lidwatch.evaluation.truth import LABEL_KINDS
from lidwatch.studio.changes import ConflictError, EventChange
from lidwatch.studio.label_file import LabelFile
from lidwatch.studio.proposals import Proposal, Proposals

BLANK = Labels(video="a.mp4", duration_s=100, watched_s=None, events=[])


def label(kind, start_s, end_s, status="undecided", **more):
    return Label(kind=kind, start_s=start_s, end_s=end_s, status=status, **more)


def decided(event, status):
    return event.model_copy(update={"status": status})


def labelled(*events, **more):
    return BLANK.model_copy(update={"events": list(events), **more})


def false_among(found, labels):
    comparisons = compare(found, labels.truth())
    return sorted(span for own in comparisons.values() for span in own.false)


def offered(*events):
    return Proposals("neural", [Proposal(own.kind, *own.span_s) for own in events])


def change(label_file, before, after, proposals=None):
    return label_file.change(EventChange(field="events", before=before, after=after), proposals)


@pytest.fixture
def label_file(tmp_path):
    return LabelFile(tmp_path / "a.labels.json", BLANK, nullcontext, "")


@given(
    st.lists(
        st.tuples(
            st.sampled_from(LABEL_KINDS),
            st.sampled_from([0, 0.05, 1, 7]),
            st.sampled_from([0.15, 0.4, 3]),
            st.sampled_from(["confirmed", "rejected", "undecided", "never proposed"]),
        ),
        min_size=4,
        max_size=30,
    )
)
def test_only_rejected_events_are_false_in_whatever_order_they_were_decided(rows):
    found, events, end_s = [], [], 0.0
    for kind, gap_s, length_s, status in rows:
        start_s, end_s = end_s + gap_s, end_s + gap_s + length_s
        found.append(label(kind, start_s, end_s))
        if status != "never proposed":
            events.append(label(kind, start_s, end_s, status))
    labels = labelled(*events)
    rejected = {own.span_s for own in labels.with_status("rejected")}
    confirmed = [own.span_s for own in labels.with_status("confirmed")]
    assert set(false_among(found, labels)) == rejected
    assert set(false_among(found, labels.shortened())) == rejected
    assert sorted(span for own in labels.truth().events.values() for span in own) == confirmed


def test_a_proposal_that_was_moved_or_renamed_is_false_where_it_was():
    found = [label("blink", 1, 1.3), label("nod", 5, 6), label("blink", 9, 9.3)]
    origins = [Marked(kind=own.kind, start_s=own.start_s, end_s=own.end_s) for own in found]
    moved = label("blink", 20, 20.3, "confirmed", found_as=origins[0])
    renamed = label("yawn", 5, 6, "confirmed", found_as=origins[1])
    assert false_among(found, labelled(moved, renamed)) == [(1, 1.3), (5, 6)]


def test_events_are_false_unlabelled_only_in_the_part_that_was_watched():
    found = [label("yawn", at, at + 3) for at in (5, 25, 45)]
    assert false_among(found, labelled(label("yawn", 90, 93, "confirmed"))) == []
    watched = labelled(label("yawn", 90, 93, "confirmed"), watched_s=(20, 40))
    assert false_among(found, watched) == [(25, 28)]


def test_artefacts_alone_are_labels_that_judge_no_event(tmp_path):
    artefacts = label("ignore", 3, 8, "confirmed"), label("ignore", 20, 21, "rejected")
    save_labels(labelled(*artefacts, label("blink", 4, 4.3)), tmp_path / "a.json")
    truth = load_labels(tmp_path / "a.json").truth()
    assert (truth.ignored, truth.events) == ([(3, 8)], {})


def test_another_trackers_events_are_proposed_beside_what_was_decided(label_file):
    first = label("blink", 1, 1.3), label("blink", 5, 5.3)
    change(label_file, first[0], decided(first[0], "rejected"), offered(*first))
    second = label("long_closure", 0.9, 1.6), label("blink", 5.1, 5.4), label("yawn", 7, 11)
    assert label_file.read(offered(*second)).events == [decided(first[0], "rejected"), *second[1:]]


def test_undoing_the_only_decision_leaves_no_file(label_file):
    blink = label("blink", 1, 1.3)
    change(label_file, blink, decided(blink, "confirmed"), offered(blink))
    assert label_file.path.exists()
    assert change(label_file, decided(blink, "confirmed"), blink, offered(blink)).events == [blink]
    assert not label_file.path.exists()


def test_two_tabs_cannot_add_one_event_twice(label_file):
    first = label("blink", 1, 1.3, "confirmed")
    for _ in range(2):
        assert change(label_file, None, first).events == [first]
    with pytest.raises(ConflictError) as refusal:
        change(label_file, None, label("blink", 1.05, 1.35, "confirmed"))
    assert refusal.value.theirs == first


@given(
    st.lists(
        st.tuples(st.integers(0, 1), st.integers(0, 2), st.integers(0, 3), st.booleans()),
        min_size=5,
        max_size=20,
    )
)
def test_a_change_is_stored_or_refused_and_touches_nothing_else(tmp_path_factory, steps):
    label_file = LabelFile(tmp_path_factory.mktemp("labels") / "a.json", BLANK, nullcontext, "")
    found = [label("blink", at, at + 0.5) for at in (10, 20, 30)]
    stored, known = list(found), [list(found), list(found)]
    for tab, place, shift_s, has_proposals in steps:
        before, origin = known[tab][place], found[place]
        origin = Marked(kind="blink", start_s=origin.start_s, end_s=origin.end_s)
        ends_s = (own + shift_s for own in origin.span_s)
        after = label("blink", *ends_s, "confirmed", found_as=origin if shift_s else None)
        if stored[place] in (before, after):
            stored[place] = after
        for _ in range(2):  # as when a reply is lost
            with suppress(ConflictError):
                change(label_file, before, after, offered(*found) if has_proposals else None)
        known[tab] = label_file.read(offered(*found)).events
        assert known[tab] == stored
