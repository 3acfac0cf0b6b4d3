"""A paragraph for a paper's methods, from the settings and versions that a result records."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from lidwatch.store.summary import Summary
from lidwatch.wording import counted

_PAPER = "Alvarez, Orozco and Salazar (ICINCO 2010)"


def methods_text(summaries: Sequence[Summary]) -> str:
    """One paragraph for all the results that were made alike."""
    groups = defaultdict[str, list[Summary]](list)
    for summary in summaries:
        groups[" ".join([*_measuring(summary), *_scoring(summary)])].append(summary)
    return "\n\n".join(
        " ".join([_inputs(own, is_all=len(groups) == 1), text, *_choices(own), _coverage(own)])
        for text, own in groups.items()
    )


def _inputs(group: Sequence[Summary], is_all: bool) -> str:
    sizes = sorted(
        {(own.input.width_px, own.input.height_px) for own in group if own.input.width_px}
    )
    rates = [own.totals.frames / own.totals.duration_s for own in group if own.totals.duration_s]
    facts = [f"{' or '.join(f'{width}×{height}' for width, height in sizes)} pixels"] * bool(sizes)
    if rates:
        unit = "frames" if group[0].input.is_video else "samples"
        facts.append(f"{_range(rates, '.3g')} {unit} a second")
    facts += [] if is_all else [", ".join(map(_title, group))]
    version = group[0].input.measured_with.get("lidwatch") or group[0].versions.get("lidwatch")
    return (
        f"We analysed {counted(len(group), 'recording')} ({'; '.join(facts)}) with lidwatch "
        f"{version}, which builds on {_PAPER}."
    )


def _title(summary: Summary) -> str:
    study = summary.study
    return f"{study.person} {study.session}" if study.person else summary.input.name


def _measuring(summary: Summary) -> Iterator[str]:
    source, used = summary.profile[0].profile, summary.input.measured_with
    if source.tracker == "table":
        maker = "an external tracker" if source.model == "none" else source.model
        yield f"Eyelid opening was taken from {maker} ({source.unit})."
        return
    if source.tracker == "aam":
        yield (
            "The face was tracked in every frame by an active appearance model on a Candide mask "
            f"(model {source.model})."
        )
    else:
        weights = f" {used['mediapipe_weights']}" if "mediapipe_weights" in used else ""
        yield (
            f"The face was located with the Face Mesh weights of MediaPipe{weights}, and eyelid "
            f"opening was read in every frame by a convolutional network (model {source.model})."
        )
    if "ffmpeg" in used:
        yield f"Video was decoded with FFmpeg {used['ffmpeg']} and analysed in grey."


def _scoring(summary: Summary) -> Iterator[str]:
    events, windows, alerts = (
        getattr(summary.settings, name) for name in ("events", "windows", "alerts")
    )
    level = "widest opening" if events.open_level == "maximum" else "usual alert opening"
    yield f"Openness was the mean of the visible eyes, from 0 (shut) to 1 (the person's {level})."
    yield (
        f"PERCLOS was the share of the visible time at or under {events.shut_level:.0%} open "
        f"(P{100 * (1 - events.shut_level):.0f}), and AECS the mean time from 80% to "
        f"{events.shut_level:.0%} open."
    )
    yield (
        f"A blink was a fall in openness of at least {events.blink_depth:g} with its return, and a "
        f"long closure was shut for {events.long_closure_s:g} s or more."
    )
    if summary.input.is_video or summary.totals.yawns_per_min is not None:
        yield (
            f"A yawn was a smooth opening of the lips to at least {events.yawn_gap:g} of the "
            f"mouth's width, lasting about {events.yawn_s:g} s or more."
        )
    frames = f", or for {alerts.sleep_frames} frames" if alerts.sleep_frames else ""
    yield (
        f"Eyes shut outside a yawn for {alerts.microsleep_s:g} s counted as a microsleep, and for "
        f"{alerts.sleep_s:g} s{frames} as sleep."
    )
    model = f"the weights in {windows.drowsiness_model.name}" if windows.drowsiness_model else None
    yield (
        f"Measures were taken over windows of {windows.length_s} s, every "
        f"{windows.step_s or windows.length_s} s, and the drowsiness score used "
        f"{model or 'the default weights'} (scoring revision {summary.versions.get('scoring', 1)})."
    )


def _choices(group: Sequence[Summary]) -> Iterator[str]:
    def some(count: int) -> str:
        return "" if count == len(group) else f" in {count} of the recordings"

    given = sum(own.given_profile is not None for own in group)
    rest = "" if given == len(group) else ", and otherwise from the recording itself"
    source = f"a separate recording{some(given)}{rest}" if given else "the recording itself"
    yield f"Each person's eyelid levels and baseline were learnt from {source}."
    inputs = [own.settings.input for own in group]
    for count, sentence in (
        (sum(bool(own.input.later_chunks) for own in group), "Consecutive files were joined"),
        (sum(bool(own.start_s or own.end_s) for own in inputs), "A span of time was chosen"),
        (sum(bool(own.region) for own in inputs), "The picture was cropped to the participant"),
        (
            sum(bool(own.study.markers) for own in group),
            "Measures were also taken over marked blocks",
        ),
        (sum(len(own.study.sync) > 1 for own in group), "Clock drift was corrected linearly"),
        (
            sum(bool(own.study.labels) for own in group),
            "The detected events were corrected by labels, and the measures recomputed,",
        ),
    ):
        if count:
            yield f"{sentence}{some(count)}".removesuffix(",") + "."


def _coverage(group: Sequence[Summary]) -> str:
    shares = _range([own.totals.coverage for own in group], ".0%")
    return (
        "Time in which neither eye could be read counted as missing, never as open or shut; the "
        f"eyes were visible for {shares} of {'each' if group[1:] else 'the'} recording."
    )


def _range(values: Sequence[float], style: str) -> str:
    return " to ".join(dict.fromkeys(format(value, style) for value in (min(values), max(values))))
