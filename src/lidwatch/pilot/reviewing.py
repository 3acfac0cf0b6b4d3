"""The page on which a pilot's episodes are judged. Requests name them by key, never by path."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib.resources import files as package_files
from math import isfinite, isnan
from pathlib import Path
from typing import Any

import polars as pl
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse, JSONResponse

from lidwatch.errors import LidwatchError, printable
from lidwatch.output.pages import render_page
from lidwatch.output.traces import trace_of
from lidwatch.pilot.boxes import Fleet, Shift, open_fleet
from lidwatch.pilot.decisions import DecidedElsewhereError, DecisionRequest, Ledger, decide
from lidwatch.pilot.episodes import RunEpisode, recorded_episodes
from lidwatch.pilot.meanings import meaning_of
from lidwatch.store import folder as files
from lidwatch.store.clips import clip_of
from lidwatch.store.tables import read_frame
from lidwatch.wording import clock

_BEFORE_S, _DROWSY_BEFORE_S, _AFTER_S, _LONGEST_S = 5.0, 60.0, 3.0, 60.0
_SCRIPTS = ("judging.js", "unsent.js")


def make_app(folders: Iterable[Path] | Fleet) -> FastAPI:
    """The application, to be run by `lidwatch.serving.serving`."""
    fleet = folders if isinstance(folders, Fleet) else open_fleet(folders)
    found = {each.key: (each, run) for run in fleet.runs for each in recorded_episodes(run)}
    app = FastAPI(openapi_url=None)
    for fault in (DecidedElsewhereError, LidwatchError, OSError):
        app.add_exception_handler(fault, _explain)

    def find(key: str) -> tuple[RunEpisode, list[Shift]]:
        if key not in found:  # a tab may outlive its review, and another may take the port
            raise HTTPException(404, "This address now serves other folders. Review these again.")
        return found[key]

    @app.get("/")
    def page() -> Response:
        return Response(render_page(__package__, "judging.html"), media_type="text/html")

    @app.get("/scripts/{name}")
    def script(name: str) -> Response:
        if name not in _SCRIPTS:
            raise HTTPException(404)
        content = (package_files(__package__) / "web" / name).read_bytes()
        return Response(content, media_type="text/javascript")

    @app.get("/api/episodes")
    def overview() -> dict[str, Any]:
        ledger = Ledger(fleet.shifts)
        return {
            "episodes": [
                _headline(episode) | {"key": key, "judgement": ledger.judgement(episode)}
                for key, (episode, _) in found.items()
                if ledger.can_hold(episode)
            ],
            "left_out": list(map(printable, [*fleet.left_out, *ledger.unreadable.values()])),
        }

    @app.get("/api/episodes/{key}")
    def details(key: str) -> dict[str, Any]:
        episode, run = find(key)
        shift, row = episode.parts[0]
        true, false = meaning_of(episode.kind, episode.cause, shift.result.summary.settings.alerts)
        return {
            "true": true,
            "false": false,
            "place": printable(
                f"Episode {row.episode}, {clock(row.start_s)} into {shift.copies[0]}"
            ),
            "speed_kmh": row.speed_kmh if isfinite(row.speed_kmh) else None,
            "has_clip": _clip(episode) is not None,
            "trace": _trace(episode, run),
        }

    @app.get("/api/episodes/{key}/clip")
    def clip(key: str) -> Response:
        if (path := _clip(find(key)[0])) is None:
            raise HTTPException(404, "The clip is gone.")
        # A face must not stay behind in the browser's cache.
        return FileResponse(path, media_type="video/mp4", headers={"cache-control": "no-store"})

    @app.post("/api/episodes/{key}")
    def record(key: str, request: DecisionRequest) -> dict[str, str]:
        return {"judgement": decide(find(key)[0], request)}

    return app


def _headline(episode: RunEpisode) -> dict[str, str]:
    start_s, end_s = episode.span_s
    has_ended = not isnan(episode.parts[-1].row.end_s)
    length = f"{'' if has_ended else 'at least '}{clock(end_s - start_s)}"
    return {
        "kind": episode.kind,
        "device": episode.parts[0].shift.device,
        "started": f"{episode.started_at:%Y-%m-%d %H:%M:%S} UTC",
        "length": length if end_s > start_s else "",
    }


def _clip(episode: RunEpisode) -> Path | None:
    for shift, row in episode.parts:
        for folder in (*shift.copies, shift.result.folder):
            with suppress(LidwatchError, OSError):
                if path := clip_of(folder, row.episode):
                    return path
    return None


def _trace(episode: RunEpisode, run: Sequence[Shift]) -> dict[str, Any]:
    """The eyes around the episode, in seconds from its start, across any rollover."""
    start_s, end_s = episode.span_s
    from_s = -(_DROWSY_BEFORE_S if episode.cause == "drowsiness" else _BEFORE_S)
    to_s = min(end_s - start_s, _LONGEST_S) + _AFTER_S
    points, problem = list[tuple[float, float | None]](), None
    for shift in run:
        zero_s = shift.run_time_s - start_s
        if zero_s <= to_s and from_s <= zero_s + shift.duration_s:
            try:
                frames = read_frame(shift.result.folder / files.FRAMES)
            except LidwatchError as error:
                problem = printable(error)
                continue
            near = frames.with_columns(pl.col("time_s") + zero_s)
            near = near.filter(pl.col("time_s").is_between(from_s, to_s))
            points += (
                (round(time_s, 3), value if isfinite(value) else None)
                for time_s, value in zip(
                    *(column.tolist() for column in trace_of(near, "eye_openness")), strict=True
                )
            )
    shut_level = episode.parts[0].shift.result.summary.settings.events.shut_level
    limits = {"from_s": from_s, "to_s": to_s, "end_s": end_s - start_s, "shut_level": shut_level}
    return limits | {"points": points, "problem": problem}


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, DecidedElsewhereError):
        return JSONResponse({"theirs": error.theirs}, 409)
    is_about_file = isinstance(error, OSError) and error.filename
    told = (
        f"{error.filename}: {error.strerror}."
        if isinstance(error, OSError) and is_about_file
        else error
    )
    return JSONResponse({"detail": printable(told)}, 503)
