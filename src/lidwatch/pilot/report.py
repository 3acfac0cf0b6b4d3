"""Writing a pilot's report, over nothing but an earlier one."""

import hashlib
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel, ValidationError

from lidwatch import __version__
from lidwatch.analysis.alerts import AlertKind
from lidwatch.errors import LidwatchError
from lidwatch.output.pages import render_page
from lidwatch.pilot import finding, tables
from lidwatch.pilot.daylight import Light
from lidwatch.pilot.rates import ALL, Census
from lidwatch.pilot.sweep import Sweep
from lidwatch.storage import check_not_in_use, write_atomically
from lidwatch.store.folder import REPORT
from lidwatch.store.publishing import kept_name
from lidwatch.store.summary import digests_of
from lidwatch.wording import clock

_MARK, _NAMES = "pilot.json", (*tables.NAMES, REPORT)


class _PilotMark(BaseModel):
    """pilot.json, by which a folder is known for a report's, and an edit is known."""

    format: Literal["lidwatch pilot"]
    format_version: Literal[1]
    digests: dict[str, str]


def check_out(out: Path) -> dict[str, str]:
    """Refuse a folder in which a file of another kind is in the way. Gives the earlier digests."""
    if out.exists() and not out.is_dir():
        raise LidwatchError(f"{out}: it is a file. Give --out a folder.")
    check_not_in_use(out / name for name in _NAMES)
    try:
        return _PilotMark.model_validate_json((out / _MARK).read_bytes()).digests
    except (FileNotFoundError, ValidationError):
        for path in (out / name for name in (_MARK, *_NAMES)):
            if path.exists():
                raise LidwatchError(
                    f"{path}: it is not part of a pilot's report that this lidwatch reads, so it "
                    "was left alone. Give another --out."
                ) from None
        return {}


def write_pilot_report(out: Path, census: Census, sweep: Sweep) -> finding.PilotFinding:
    """Write report.html and the tables. One that a user has edited is kept beside the new one."""
    found = finding.state_finding(census, sweep)
    texts = tables.pilot_tables(census, sweep) | {REPORT: _page(census, sweep, found)}
    contents = {name: text.encode(errors="replace") for name, text in texts.items()}
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
    earlier = check_out(out)
    for name, digest in digests_of(out, _NAMES).items():
        if digest == earlier.get(name):
            (out / name).unlink()  # now, so that a kill cannot leave two reports mixed
        else:
            (out / name).rename(out / kept_name(out, name))
    mark = _PilotMark(format="lidwatch pilot", format_version=1, digests=digests)
    write_atomically(out / _MARK, mark.model_dump_json(indent=2) + "\n")
    for name, content in contents.items():
        write_atomically(out / name, content)
    return found


def _page(census: Census, sweep: Sweep, found: finding.PilotFinding) -> str:
    whole, starts = census.part(), [shift.started_at for shift in census.fleet.shifts]
    return render_page(
        __package__,
        "pilot.html",
        found=found,
        whole=whole,
        dates=" to ".join(dict.fromkeys(f"{own:%Y-%m-%d}" for own in (min(starts), max(starts)))),
        by_kind=[(kind, whole, kind) for kind in (ALL, *get_args(AlertKind))],
        by_box=[(box, census.part(box), ALL) for box in census.boxes],
        by_light=[(light, census.part(None, light), ALL) for light in get_args(Light)],
        daylight=finding.daylight_in_words(census),
        outcomes=sweep.outcomes,
        clock=clock,
        figure=finding.figure,
        rate_in_words=finding.rate_in_words,
        interval_in_words=finding.interval_in_words,
        version=__version__,
    )
