"""Events and alerts as an ELAN 3.0 annotation document, linked to the video."""

import mimetypes
from collections.abc import Iterator
from itertools import count, pairwise
from math import inf
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from lidwatch.output.exports.destination import ExportFolder
from lidwatch.output.result import Result
from lidwatch.store.summary import InputFacts

_ALERT_S = 0.5  # an annotation cannot be an instant
_TYPE = "lidwatch"
_SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}
_Span = tuple[float, float, str]


def write_elan(result: Result, to: ExportFolder) -> None:
    """A tier for each kind of event and of alert, as annotations on one tier may not overlap."""
    date = result.finished_at.isoformat(timespec="seconds")
    document = Element(
        "ANNOTATION_DOCUMENT", _SCHEMA, AUTHOR="lidwatch", DATE=date, FORMAT="3.0", VERSION="3.0"
    )
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    _link_video(header, result.summary.input)
    order, numbers = SubElement(document, "TIME_ORDER"), count(1)
    slots: list[tuple[int, str]] = []
    for name, spans in _tiers(result).items():
        tier = SubElement(document, "TIER", LINGUISTIC_TYPE_REF=_TYPE, TIER_ID=name)
        for start_ms, end_ms, text in _apart(spans):
            number = next(numbers)
            first, second = f"ts{2 * number - 1}", f"ts{2 * number}"
            slots += [(start_ms, first), (end_ms, second)]
            annotation = SubElement(
                SubElement(tier, "ANNOTATION"),
                "ALIGNABLE_ANNOTATION",
                ANNOTATION_ID=f"a{number}",
                TIME_SLOT_REF1=first,
                TIME_SLOT_REF2=second,
            )
            SubElement(annotation, "ANNOTATION_VALUE").text = text
    for time_ms, slot in sorted(slots):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(time_ms))
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(slots) // 2)
    SubElement(
        document,
        "LINGUISTIC_TYPE",
        GRAPHIC_REFERENCES="false",
        LINGUISTIC_TYPE_ID=_TYPE,
        TIME_ALIGNABLE="true",
    )
    indent(document)
    with to.file(f"{to.stem}.eaf") as scratch:
        scratch.write_bytes(tostring(document, "UTF-8", xml_declaration=True) + b"\n")


def _link_video(header: Element, source: InputFacts) -> None:
    """By name alone, as its path would tell of this machine. ELAN looks beside the document."""
    if source.path and source.codec not in ("table", "images"):
        kind, name = mimetypes.guess_type(source.name)[0] or "", quote(source.name)
        SubElement(
            header,
            "MEDIA_DESCRIPTOR",
            MEDIA_URL=f"file:///{name}",
            RELATIVE_MEDIA_URL=f"./{name}",
            MIME_TYPE=kind if kind.startswith("video/") else "video/*",
        )


def _tiers(result: Result) -> dict[str, list[_Span]]:
    tiers: dict[str, list[_Span]] = {kind: [] for kind in result.summary.totals.events}
    for kind, start_s, end_s, reason in result.events["kind", "start_s", "end_s", "reason"].rows():
        tiers.setdefault(kind, []).append((start_s, end_s, reason or kind))
    for kind, time_s, reason in result.alerts["kind", "time_s", "reason"].rows():
        tiers.setdefault(f"alert_{kind}", []).append((time_s, time_s + _ALERT_S, reason or kind))
    return tiers


def _apart(spans: list[_Span]) -> Iterator[tuple[int, int, str]]:
    """In whole milliseconds, none empty, and each ending where the next begins at the latest."""
    free_ms = 0
    for (start_s, end_s, text), (next_s, _, _) in pairwise([*sorted(spans), (inf, inf, "")]):
        start_ms = max(round(start_s * 1000), free_ms)
        free_ms = max(round(min(end_s, next_s) * 1000), start_ms + 1)
        yield start_ms, free_ms, text
