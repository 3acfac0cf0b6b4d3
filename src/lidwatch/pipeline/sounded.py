"""The alerts of a monitor's folder that is scored again."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lidwatch.analysis.alerts import Alert
from lidwatch.errors import LidwatchError
from lidwatch.pipeline.shifts import Replayed, replay_run, runs_of
from lidwatch.store import folder as files
from lidwatch.store.freshness import Request, scoring_fingerprint
from lidwatch.store.result import StoredResult
from lidwatch.store.tables import read_episodes, read_rows


def judge_shifts(wanted: Sequence[tuple[StoredResult, Request]]) -> dict[Path, Replayed]:
    """For each monitor's folder among these: what sounded, or would have with the request.

    The folders that came before it in its run are looked for beside it, and each run is gone
    through once.
    """
    judged, changed = dict[Path, Replayed](), dict[Path, Request]()
    for result, request in wanted:
        if result.summary.input.device and _decides_alike(result, request):
            with suppress(LidwatchError):  # an edited table is no record, so the log is replayed
                alerts = list(read_rows(result.folder / files.ALERTS, Alert))
                episodes = read_episodes(result.folder)
                judged[result.folder] = Replayed(alerts, episodes, result.summary.profile)
        if result.summary.input.device and result.folder not in judged:
            changed[result.folder] = request
    asked = [result for result, _ in wanted if result.folder in changed]
    for run in runs_of([*asked, *_beside(asked)]):
        while run and run[-1].folder not in changed:
            run.pop()
        if run:
            request = changed[run[-1].folder]
            replays = replay_run(run, request.settings, request.profile)
            judged = dict(zip((own.folder for own in run), replays, strict=True)) | judged
    return judged


def _decides_alike(result: StoredResult, request: Request) -> bool:
    summary = result.summary
    profile = request.profile or summary.given_profile
    wanted = scoring_fingerprint(request.settings, profile, summary.study)
    return wanted == summary.scoring_fingerprint and not summary.study.labels


def _beside(results: Sequence[StoredResult]) -> list[StoredResult]:
    run_ids, found = {result.summary.input.run_id for result in results} - {None}, []
    for parent in {result.folder.resolve().parent for result in results} if run_ids else ():
        for folder in files.results_in(parent):
            with suppress(LidwatchError):
                other = StoredResult(folder)
                if other.summary.input.run_id in run_ids and other.has_all_observations():
                    found.append(other)
    return found
