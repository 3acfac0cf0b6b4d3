"""From a log to its tables and summary: the one way for files and for the monitor's folders."""

import platform
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress
from math import inf, isfinite, isnan
from pathlib import Path
from typing import get_args

import numpy as np

from lidwatch import __version__
from lidwatch.analysis import SCORING_REVISION
from lidwatch.analysis.alerts import Alert, AlertKind, Cause, Episode
from lidwatch.analysis.alerts.policy import drowsiness_of
from lidwatch.analysis.corrections import Corrections, Spans
from lidwatch.analysis.events import Event, EventKind
from lidwatch.analysis.measures import Block, Window
from lidwatch.analysis.offline import OfflineAnalyser
from lidwatch.observation import Observations, Span
from lidwatch.store import folder as files
from lidwatch.store.clock_columns import add_clock_columns
from lidwatch.store.freshness import scoring_fingerprint
from lidwatch.store.log import StoredObservations
from lidwatch.store.summary import Provenance, Summary, Totals
from lidwatch.store.tables import TableWriter, join, read_episodes, read_rows, read_vehicle
from lidwatch.store.vehicle import parked_spans
from lidwatch.wording import timestamp

WHOLE = "recording"
"""The name of the block that is all of a recording."""
SMALL_EYE_PX = 14
SEVERAL_FACES = (
    "Several faces were in view, and the largest that stayed was taken for the driver's. "
    "If that is wrong, say where the driver sits with --seat or --region."
)


def finalize(log: Path, provenance: Provenance, corrections: Corrections | None = None) -> Summary:
    """Write the tables into the folder that holds the log, and give their summary."""
    settings, start_s, blocks = (
        provenance.settings,
        provenance.input.start_s,
        provenance.study.blocks,
    )
    analyser = OfflineAnalyser(settings, provenance.profile, start_s, blocks, corrections)
    names = [files.FRAMES, files.EVENTS, files.WINDOWS, files.EPISODES]
    names += [files.BLOCKS] * (provenance.study.markers is not None)
    episodes, vehicle, faces = read_episodes(log), read_vehicle(log), Counter[str]()
    events, measured, peak_drowsiness = list[Event](), dict[Block, Window](), -inf

    with TableWriter(log, names) as tables:
        for update in analyser.run(StoredObservations(log / files.OBSERVATIONS).blocks(), vehicle):
            faces.update(_count_faces(join(own.observations for own in update.signals)))
            tables.add_frames(update.signals)
            tables.add_rows(files.WINDOWS, update.windows)
            peak_drowsiness = max([peak_drowsiness, *(own.drowsiness for own in update.windows)])
            events += update.events
            measured.update(update.blocks)
        events.sort(key=lambda event: event.start_s)
        tables.add_rows(files.EVENTS, events)
        tables.add_rows(files.EPISODES, episodes)
        if provenance.study.markers is not None:
            rows = [(block.name, *measured[block]) for block in blocks]
            tables.add_rows(files.BLOCKS, rows or [(WHOLE, *analyser.scored_totals())])
        tables.sync()
    # A box's clock may have been set since its folder began, so only its alerts have `utc`.
    started_at = None if provenance.input.device else provenance.input.started_at
    if clocks := provenance.study.clocks(started_at):
        for name in (*names, files.ALERTS):
            add_clock_columns(log / name, clocks)
    alerts = list(read_rows(log / files.ALERTS, Alert))
    parked = parked_spans(vehicle, settings.alerts, analyser.end_s)
    measures = analyser.totals()._asdict() | {
        "duration_s": analyser.end_s - start_s,
        "peak_drowsiness": max([peak_drowsiness, *map(drowsiness_of, alerts)]),
        "longest_closure_s": _longest_closure_s(events, parked),
    }
    known = {
        name: round(value, 5) if isfinite(value) else None
        for name, value in measures.items()
        if name in Totals.model_fields
    }
    counts = _counts(events, Spans(parked), alerts, episodes)
    notes = provenance.notes + list(_notes(provenance, faces))
    return Summary(
        totals=Totals.model_validate(known | counts | {"frames": analyser.frames}),
        notes=list(dict.fromkeys(notes)),
        input=provenance.input,
        settings=provenance.stored_settings,
        profile=provenance.profile,
        given_profile=provenance.given_profile,
        study=provenance.study,
        scoring_fingerprint=scoring_fingerprint(
            settings, provenance.given_profile, provenance.study
        ),
        versions={
            "lidwatch": __version__,
            "scoring": str(SCORING_REVISION),
            "python": platform.python_version(),
            "numpy": np.__version__,
        },
    )


def _counts(
    events: Sequence[Event], parked: Spans, alerts: Sequence[Alert], episodes: Sequence[Episode]
) -> dict[str, object]:
    unseen_s: dict[str, float] = {}
    for event in events:
        if event.kind == "unseen":
            driven_s = event.end_s - event.start_s - parked.overlap_s(event.start_s, event.end_s)
            unseen_s[event.reason] = unseen_s.get(event.reason, 0) + driven_s
    is_driven = ~parked.hold(np.array([event.end_s for event in events]))
    kinds = Counter(event.kind for event in compress(events, is_driven))
    by_cause: dict[Cause, Counter[AlertKind]] = {}
    for episode in episodes:
        by_cause.setdefault(episode.cause, Counter())[episode.kind] += 1
    first_alerts = Counter(alert.kind for alert in alerts if not alert.repeat)
    return {
        "events": dict.fromkeys(get_args(EventKind), 0) | kinds,
        "alerts": dict.fromkeys(get_args(AlertKind), 0) | first_alerts,
        "repeats": Counter(alert.kind for alert in alerts if alert.repeat),
        "episodes": by_cause,
        "standing": [episode.kind for episode in episodes if isnan(episode.end_s)],
        "unseen_s": {reason: round(seconds, 3) for reason, seconds in unseen_s.items()},
    }


def _longest_closure_s(events: Sequence[Event], parked: list[Span]) -> float:
    """Eyes shut in a yawn or in a parked cab are no sleep. What outlasts those counts."""
    excused = Spans([*parked, *((own.start_s, own.end_s) for own in events if own.kind == "yawn")])
    longest_s = 0.0
    for closure in (event for event in events if event.kind == "long_closure"):
        moving_s = max(closure.end_s - closure.start_s - closure.closed_s, 0)
        from_s, to_s = closure.start_s + moving_s / 2, closure.end_s - moving_s / 2
        longest_s = max(longest_s, closure.closed_s - excused.overlap_s(from_s, to_s))
    return longest_s


def _count_faces(block: Observations) -> dict[str, int]:
    return {
        "found": int(np.isfinite(block["eye_width_px"]).sum()),
        "small": int((block["eye_width_px"] < SMALL_EYE_PX).sum()),
        "several": int((block["faces"] > 1).sum()),
    }


def _notes(provenance: Provenance, faces: Counter[str]) -> Iterator[str]:
    if provenance.input.is_video and not faces["found"]:
        yield "No face was found. Check that the camera shows the driver."
    if faces["small"] > faces["found"] / 2:
        yield (
            f"Warning: the eyes are under {SMALL_EYE_PX} pixels wide, too few to read the lids "
            "well. Move the camera closer or record at a higher resolution."
        )
    if faces["several"]:
        yield SEVERAL_FACES
    for segment in provenance.profile[1:]:
        yield (
            f"At {timestamp(segment.start_s)} the driver or their glasses changed, "
            "and the levels were learnt again."
        )
