"""Beginning a session, or going on with one that was stopped."""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from lidwatch.errors import LidwatchError
from lidwatch.serving import Site, serving
from lidwatch.sources.camera import Camera
from lidwatch.sources.video.clock import is_clock_jump
from lidwatch.study.logs.log import TASK_NAMES
from lidwatch.study.session.answers import AnswerLogs
from lidwatch.study.session.journal import (
    CAMERA,
    MANIFEST,
    Manifest,
    Resumption,
    camera_files,
    read_manifest,
    session_names,
    video_end_s,
    write_manifest,
)
from lidwatch.study.session.plan import Step, as_typed
from lidwatch.study.session.recorder import CameraRecorder
from lidwatch.study.session.server import SessionState, session_app
from lidwatch.wording import clock, counted

_LOCK = ".lock"
_AFTER_S = 1.0  # more than a frame can be dated before it arrives


class Participant(NamedTuple):
    """Whose session it is."""

    person: str
    session: str


class RunningSession(NamedTuple):
    """A session that is being served. `news` says where it goes on, unless it is new."""

    site: Site
    state: SessionState
    news: str


@contextmanager
def running_session(
    out: Path,
    participant: Participant,
    plan: list[Step],
    seed: int,
    *,
    camera: Camera | None = None,
    port: int = 0,
    warn: Callable[[Exception], None],
) -> Iterator[RunningSession]:
    """Serve the session. `warn` is told of trouble with the camera, the disk and other tabs."""
    if not all(name.strip() for name in participant):
        raise LidwatchError("The person or the session has no name. Give --person and --session.")
    folder = out / session_names([participant])[0]
    with _claimed(folder), ExitStack() as stack:
        earlier = _unfinished(folder, participant, plan, seed)
        resumption = earlier.resumption if earlier else None
        logs = AnswerLogs(folder, plan)
        key = resumption.key if resumption else secrets.token_hex(8)
        state = SessionState(key, participant.person, logs, warn)
        zero_s, news = None, ""
        if resumption:
            zero_s, news = _go_on(logs, resumption, camera is not None, warn)
        site = _serve(stack, state, port, resumption)
        if camera is not None:
            zero_s = stack.enter_context(CameraRecorder(camera, folder, zero_s, warn)).zero_s
        zero_s = time.monotonic() if zero_s is None else zero_s
        manifest = Manifest(
            person=participant.person,
            session=participant.session,
            seed=seed,
            tasks=[step.task for step in plan],
            started_utc=earlier.started_utc if earlier else _utc_now(),
            is_finished=False,
            resumption=Resumption(
                key=key,
                tasks=as_typed(plan),
                port=urlsplit(site.root).port or 0,
                zero_unix_s=time.time() - (time.monotonic() - zero_s),
                zero_monotonic_s=zero_s,
            ),
        )
        write_manifest(folder, manifest)
        state.zero_s = zero_s
        yield RunningSession(site, state, news)
        if state.is_finished.is_set():
            write_manifest(folder, manifest.model_copy(update={"is_finished": True}))


def _utc_now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    """Keep other commands out of the folder. A session that could not begin leaves nothing."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / MANIFEST).exists() and any(own.name != _LOCK for own in folder.iterdir()):
        raise LidwatchError(f"{folder}: it holds files but no {MANIFEST}. Give another --session.")
    try:
        lock = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise LidwatchError(
            f"{folder}: another `lidwatch study run` is giving this session. Use its page, or "
            "stop it first."
        ) from None
    try:
        with lock:
            yield
    finally:
        if not (folder / MANIFEST).exists():
            with suppress(OSError):
                for name in (CAMERA, _LOCK):
                    (folder / name).unlink(missing_ok=True)
                folder.rmdir()


def _unfinished(
    folder: Path, participant: Participant, plan: list[Step], seed: int
) -> Manifest | None:
    """The session that the folder holds, which must be this one, or `None` if it holds none."""
    if not (folder / MANIFEST).exists():
        return None
    manifest, cure = read_manifest(folder), "Give another --session."
    if (manifest.person, manifest.session) != participant:
        cause = f"which is session {manifest.session!r} of person {manifest.person!r}"
    elif manifest.resumption is None:
        cause = f"with which lidwatch {manifest.lidwatch} left no way to go on"
    elif manifest.is_finished:
        cause = "which is finished"
    elif (manifest.resumption.tasks, manifest.seed) != (as_typed(plan), seed):
        cause = f"which began with --tasks {manifest.resumption.tasks} --seed {manifest.seed}"
        cure = "Give those to go on with it, or another --session."
    else:
        return manifest
    raise LidwatchError(f"{folder}: it holds a session already, {cause}. {cure}")


def _go_on(
    logs: AnswerLogs, resumption: Resumption, has_camera: bool, warn: Callable[[Exception], None]
) -> tuple[float, str]:
    """The session's time 0 by `time.monotonic`, and a sentence on where it stands."""
    folder, filmed_s = logs.folder, video_end_s(logs.folder)
    # A machine without a battery for its clock may start again in the past.
    now_s = max(resumption.elapsed_s(), max(filmed_s, logs.last_time_s) + _AFTER_S)
    had_camera = bool(camera_files(folder))
    if has_camera and (not had_camera or is_clock_jump(filmed_s, now_s)):
        cause = "was last filmed over a day ago" if had_camera else "began without a camera"
        raise LidwatchError(
            f"{folder}: this session {cause}. Leave --camera out, or give another --session."
        )
    if had_camera and not has_camera:
        warn(LidwatchError("This session was filmed, but without --camera the rest will not be."))
    if (place := logs.unfinished_place) is None:
        stand = "Every task is done, and its page has only to finish"
    else:
        saved = counted(logs.progress[place].trial, "trial")
        stand = f"Task {place + 1}, the {TASK_NAMES[logs.plan[place].task]}, has {saved} so far"
    return time.monotonic() - now_s, f"The session that began {clock(now_s)} ago goes on. {stand}."


def _serve(stack: ExitStack, state: SessionState, port: int, resumption: Resumption | None) -> Site:
    """A browser gives the answers that it kept only to the port at which it took them."""
    own_port = resumption.port if resumption else 0
    try:
        return stack.enter_context(serving(session_app(state), "tasks", port or own_port))
    except LidwatchError as error:
        if port or not own_port:
            raise
        raise LidwatchError(
            f"Port {own_port}, at which this session's page may still hold answers, is in use. "
            "Stop the program that has it, or give another --port and go on without them."
        ) from error
