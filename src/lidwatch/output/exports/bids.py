"""Events and alerts as a BIDS dataset of behavioural data."""

import hashlib
import json
import re

import polars as pl

from lidwatch import __version__
from lidwatch.output.exports.destination import ExportFolder
from lidwatch.output.result import Result

_DESCRIPTION = "dataset_description.json"
_ENTITIES = ("sub", "ses", "task", "acq", "run")
_EVENT_LEVELS = {
    "blink": "The eyes closed briefly.",
    "long_closure": "The eyes stayed closed for longer than a blink.",
    "yawn": "The mouth stayed wide open.",
    "nod": "The head dropped and came back.",
    "look_away": "The driver looked away from the road.",
    "unseen": "The eyes could not be seen, so their state is unknown.",
}
_SECONDS = {
    "closing_s": "Time that the lids took from 80% open down to shut.",
    "closed_s": "Time for which the lids were shut.",
    "reopening_s": "Time that the lids took from shut up to 80% open.",
}
_UNITLESS = {
    "amplitude": "The fall in eye openness from 0 to 1, the widest mouth gap, or degrees.",
    "reason": "Why the eyes were unseen, which way a look went, or why an alert was given.",
}


def write_bids(result: Result, to: ExportFolder) -> None:
    """`sub-<label>/beh/…_events.tsv` with its sidecar. A dataset keeps its own description."""
    events = result.events.select(
        *_SECONDS,
        *_UNITLESS,
        onset="start_s",
        duration=(pl.col("end_s") - pl.col("start_s")).round(5),
        trial_type="kind",
    )
    alerts = result.alerts.select(
        "reason", onset="time_s", duration=0.0, trial_type="alert_" + pl.col("kind")
    )
    table = (
        pl.concat([events, alerts], how="diagonal")
        .select("onset", "duration", "trial_type", *_SECONDS, *_UNITLESS)
        .sort("onset", maintain_order=True)
    )
    entities, study = _entities(to.stem), result.summary.study
    if study.person and study.session and to.stem == result.folder.resolve().name:
        names = {"sub": study.person, "ses": study.session, "task": "drive"}
        entities = {key: _label(name.removeprefix(f"{key}-")) for key, name in names.items()}
    parts = [f"{key}-{entities[key]}" for key in _ENTITIES if key in entities]
    folders = [part for part in parts if part.startswith(("sub-", "ses-"))]
    name = "/".join([*folders, "beh", "_".join([*parts, "events"])])
    to.text(
        f"{name}.tsv", table.write_csv(separator="\t", null_value="n/a", float_scientific=False)
    )
    to.text(f"{name}.json", _json(_sidecar(result, entities["task"])))
    if not (to.folder / _DESCRIPTION).exists():
        description = {
            "Name": "Driver fatigue measured by lidwatch",
            "BIDSVersion": "1.10.0",
            "DatasetType": "raw",
            "GeneratedBy": [{"Name": "lidwatch", "Version": __version__}],
        }
        to.text(_DESCRIPTION, _json(description))


def _entities(stem: str) -> dict[str, str]:
    """A name such as `sub-01_task-night` is taken at its word; any other becomes the subject."""
    pairs = [
        re.fullmatch(r"(sub|ses|task|acq)-([a-zA-Z\d]+)|(run)-(\d+)", part, re.ASCII)
        for part in stem.split("_")
    ]
    named = {pair[1] or pair[3]: pair[2] or pair[4] for pair in pairs if pair}
    if "sub" not in named:
        return {"sub": _label(stem), "task": "drive"}
    rest = "_".join(part for part, pair in zip(stem.split("_"), pairs, strict=True) if not pair)
    if rest:  # such as a camera's name, which may be all that tells two recordings apart
        named["acq"] = named.get("acq", "") + _label(rest)
    return {"task": "drive"} | named


def _label(text: str) -> str:
    """Letters and digits only. A digest keeps `1-12` and `11-2` apart."""
    label = re.sub(r"[^a-zA-Z0-9]", "", text)
    return label if label == text else f"{label}x{hashlib.sha256(text.encode()).hexdigest()[:6]}"


def _sidecar(result: Result, task: str) -> dict[str, object]:
    is_live = result.summary.input.device is not None
    alerts = {
        f"alert_{kind}": f"The {kind} alarm {'was' if is_live else 'would have been'} given."
        for kind in result.summary.totals.alerts
    }
    return {
        "TaskName": task,
        "onset": {"Description": f"Time from the first frame of {result.summary.input.name}."},
        "trial_type": {"Description": "What lidwatch found.", "Levels": _EVENT_LEVELS | alerts},
        **{name: {"Description": text, "Units": "s"} for name, text in _SECONDS.items()},
        **{name: {"Description": text} for name, text in _UNITLESS.items()},
    }


def _json(content: object) -> str:
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"
