import gc
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2

from lidwatch import LidwatchError
from lidwatch.live.quota import Quota
from lidwatch.pilot.boxes import find_shifts, is_pilot, open_fleet
from lidwatch.pilot.daylight import light_at, sun_elevation_deg, zone_named
from lidwatch.pilot.decisions import DecidedElsewhereError, decide
from lidwatch.pilot.poisson import poisson_high, poisson_low
from lidwatch.pilot.rates import Census
from lidwatch.pilot.report import write_pilot_report
from lidwatch.pilot.sweep import Sweep, plan_trials, run_sweep
from lidwatch.store.summary import Summary, read_record, write_summary
from tests.pilot.support import PLANTED, cut_off, episodes_in, judge, request, rows, stored
from tests.support import run_lidwatch

RELEASED = Path(__file__).parents[1] / "released/0.1.0"


def census_of(*paths):
    return Census(open_fleet(paths), UTC)


def report(path, out):
    return write_pilot_report(out, census_of(path), Sweep([], []))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@given(st.integers(0, 5000))
def test_the_interval_is_the_exact_one(count):
    assert poisson_low(count) == pytest.approx(chi2.ppf(0.025, 2 * count) / 2 if count else 0)
    assert poisson_high(count) == pytest.approx(chi2.ppf(0.975, 2 * count + 2) / 2)


@pytest.mark.parametrize(
    ("moment", "position", "elevation_deg"),
    [  # at a solstice, the sun stands 23.44° from the equator
        ("2026-06-21T12:02Z", (51.48, 0), 90 - 51.48 + 23.44),
        ("2026-12-21T11:58Z", (51.48, 0), 90 - 51.48 - 23.44),
        ("2026-06-21T22:46Z", (69.65, 18.96), 69.65 + 23.44 - 90),
        ("2026-06-21T00:23Z", (-36.85, 174.76), 90 - 36.85 - 23.44),
        ("2026-03-20T12:07Z", (0, -90), 0),
    ],
)
def test_the_suns_elevation(moment, position, elevation_deg):
    found_deg = sun_elevation_deg(datetime.fromisoformat(moment), *position)
    assert found_deg == pytest.approx(elevation_deg, abs=0.2)


def test_the_sun_decides_where_it_can_and_else_the_local_hour():
    midnight, zone = datetime.fromisoformat("2026-06-21T22:46Z"), zone_named(" europe/oslo")
    assert light_at(midnight, (69.65, 18.96), zone) == "day"
    assert light_at(midnight, None, zone) == "night"
    assert light_at(midnight, None, ZoneInfo("America/Denver")) == "day"
    with pytest.raises(LidwatchError, match="no such zone"):
        zone_named("../Mars")


def test_shifts_are_found_at_any_depth_and_once(boxes):
    (boxes / "van/loop").symlink_to(boxes)
    (boxes / "monitor.json").write_text("a user's own")
    shutil.copytree(RELEASED / "results", boxes / "analysed")
    names = ["long", "long-2", "rest", "covered", "covered-2"]
    assert [path.name for path in find_shifts([boxes, boxes / "van"])] == names
    assert find_shifts([boxes / "van/covered"]) == [boxes / "van/covered"]
    assert find_shifts([boxes / "analysed", boxes / "none"]) == []
    assert is_pilot([boxes])
    assert is_pilot([boxes / "van", boxes / "north/truck-1/long"])
    assert not is_pilot([boxes / "van", boxes / "analysed"])
    assert not is_pilot([boxes / "van", boxes / "analysed/drawn"])
    assert not is_pilot([boxes / "van/clips"])


def test_a_partly_reviewed_pilot_gives_no_single_rate(boxes, tmp_path):
    assert "between 0 and 270 per driving hour" in report(boxes, tmp_path / "out").headline
    judge(boxes, ["false", "true", "unsure", "false"])
    found = report(boxes, tmp_path / "out")
    assert "not settled: 6 of 9 episodes" in found.headline
    assert "between 60 and 240 per driving hour" in found.headline
    assert "9 episodes: 1 true, 2 false, 1 unsure, 5 unreviewed." in found.sentences
    whole = rows(tmp_path / "out/rates.csv")[0]
    limits = [
        float(whole[f"false_per_h_{name}"]) for name in ("low", "at_least", "at_most", "high")
    ]
    assert limits == pytest.approx([0.2422 * 30, 60, 240, 15.763 * 30], rel=2e-3)


def test_copies_count_once_and_share_their_decisions(boxes, tmp_path):
    early = shutil.copytree(boxes / "van", boxes / "a-week-ago")
    cut_off(early / "covered-2", 0.9)
    judge(early, ["true", "true"])
    judge(boxes / "van", ["false"])
    whole = census_of(boxes).part()
    assert whole.driven_s == pytest.approx(120, abs=0.05)
    assert stored(boxes)[5:] == ["false", "true", "unreviewed", "unreviewed"]
    notes = " ".join(report(boxes, tmp_path / "out").notes)
    assert "counted once: 2 folders" in notes
    assert "the later decision counts: 1 episode" in notes
    assert "Unfinished" not in notes
    decide(episodes_in(boxes)[6], request("unreviewed", before="true"))
    assert stored(early)[1] == stored(boxes)[6] == "unreviewed"


def test_unfinished_damaged_and_missing_folders_stop_nothing(boxes, tmp_path):
    cut_off(boxes / "van/covered-2", 0.9)
    (boxes / "north/truck-1/long/summary.json").write_text("{")
    table = boxes / "north/truck-2/rest/episodes.csv"
    table.write_text("".join(table.read_text().splitlines(keepends=True)[:-1]))
    before = contents(boxes)
    census, notes = census_of(boxes), " ".join(report(boxes, tmp_path / "out").notes)
    assert census.part().driven_s == pytest.approx(6 + 18 + 16.2, abs=0.3)
    assert [own.episode.kind for own in census.episodes] == ["sleep", *["microsleep", "fault"] * 2]
    for told in (
        "long/summary.json: damaged",
        "rest/episodes.csv: it no longer holds all",
        f"as far as they were written: {boxes / 'van/covered-2'}.",
        "missing from within runs: 1 min 00 s of truck-1",
    ):
        assert told in notes
    del census
    gc.collect()  # the scratch copies go, and must take no clip with them
    assert contents(boxes) == before


@pytest.mark.parametrize(
    "name", ["north/truck-2/rest/logged_vehicle.csv", "van/covered/events.csv"]
)
def test_a_table_that_lost_its_rows_is_named(boxes, name):
    (boxes / name).write_text((boxes / name).read_text().partition("\n")[0])
    (cause,) = open_fleet([boxes]).left_out
    assert cause.startswith(f"{boxes / name}: it no longer holds")


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("observations.bin", lambda content: content[: len(content) // 10]),
        ("episodes.csv", lambda content: content.partition(b"\n")[0] + b"\n"),
        ("episodes.csv", lambda content: content.replace(b"fault", b"f@ult")),
    ],
)
def test_a_folder_that_was_copied_badly_is_not_taken_for_one_cut_off(boxes, name, damage):
    (boxes / "van/covered/summary.json").unlink()
    (path := boxes / "van/covered" / name).write_bytes(damage(path.read_bytes()))
    fleet = open_fleet([boxes / "van"])
    assert [shift.copies for shift in fleet.shifts] == [[boxes / "van/covered-2"]]
    assert fleet.left_out[0].startswith(str(path.parent))


def test_decisions_that_cannot_be_read_are_named_and_never_overwritten(boxes, tmp_path):
    judge(boxes, PLANTED)
    first, second = (boxes / f"van/{name}/decisions.json" for name in ("covered", "covered-2"))
    shutil.copy(first, second)
    first.write_text(first.read_text().replace('"format_version": 1', '"format_version": 2'))
    before = first.read_bytes(), second.read_bytes()
    assert stored(boxes) == [*PLANTED[:5], *["unreviewed"] * 4]
    for at, cause in ((5, "from a newer lidwatch"), (7, "another folder's decisions")):
        with pytest.raises(LidwatchError, match=cause):
            decide(episodes_in(boxes)[at], request("true"))
        assert cause in " ".join(report(boxes, tmp_path / "out").notes)
    assert (first.read_bytes(), second.read_bytes()) == before


def test_decisions_made_at_once_are_all_kept_and_a_late_repeat_changes_nothing(boxes):
    episodes, requests = episodes_in(boxes), list(map(request, PLANTED))
    with ThreadPoolExecutor(9) as pool:
        assert list(pool.map(decide, episodes, requests)) == PLANTED
    assert stored(boxes) == PLANTED
    with pytest.raises(DecidedElsewhereError):
        decide(episodes[0], request("true"))
    decide(episodes[0], request("unreviewed", before="false"))
    assert decide(episodes[0], requests[0]) == "unreviewed"
    (boxes / "van").rename(boxes / "moved")
    with pytest.raises(FileNotFoundError):
        decide(episodes[5], request("true", before="false"))
    assert not (boxes / "van").exists()


def test_the_folders_of_0_1_0_count_and_its_rollover_too(tmp_path):
    shifts = shutil.copytree(RELEASED / "shifts", tmp_path / "shifts")
    judge(shifts, ["true", "false"])
    assert stored(shifts) == ["true", "false"]
    later = shutil.copytree(RELEASED / "shifts/drawn", shifts / "drawn-later")
    record = json.loads((later / "monitor.json").read_text())
    length_s = json.loads((later / "summary.json").read_text())["totals"]["duration_s"]
    record |= {"run_time_s": length_s, "started_utc": "2027-01-02T12:51:12.500Z"}
    (later / "monitor.json").write_text(json.dumps(record))
    (later / "alerts.csv").write_text(
        "time_s,kind,reason,repeat\n0.1,sleep,,0\n8.1,microsleep,,0\n"
    )
    assert [(own.episode.kind, own.judgement) for own in census_of(shifts).episodes] == [
        ("sleep", "true"),
        ("microsleep", "unreviewed"),
        ("microsleep", "false"),
    ]


def test_a_shared_replay_gives_what_each_threshold_gives_alone(boxes):
    judge(boxes, PLANTED[:6])
    (boxes / "van/covered-2/observations.bin").write_bytes(b"")
    census = census_of(boxes)
    tried = [
        "alerts.microsleep_s=2",
        "alerts.fault_s=20",
        "alerts.microsleep_s=2, alerts.fault_s = 20",
    ]
    trials = plan_trials(census.fleet.runs, tried, usual=True)
    assert len({trial.replayed for trial in trials}) == 1 + 3 + 3
    done = []
    sweep = run_sweep(census, trials, 1, lambda *told: done.append(told))
    _, closure, fault, both, *usual = sweep.outcomes
    assert [own for own in usual if own.name in tried] == [closure, fault]
    assert (closure.dropped, fault.dropped) == ({"false": 3}, {"unreviewed": 1})
    assert both.dropped == closure.dropped + fault.dropped
    assert len(sweep.left_out) == 1
    assert "covered-2" in sweep.left_out[0]
    assert done[-1][0] == pytest.approx(done[-1][1])


def test_a_looser_threshold_finds_episodes_that_nobody_saw(boxes):
    census = census_of(boxes / "north")
    tried = ["alerts.drowsy_level=0.26"]
    as_set, looser = run_sweep(census, plan_trials(census.fleet.runs, tried, False), 1).outcomes
    assert as_set.is_unchanged
    assert (looser.new, looser.kept) == (1, {"unreviewed": 5})  # once, across the rollover


@pytest.mark.parametrize(
    ("tried", "cause"),
    [
        ("alerts.microsleep_s=4", "must rise in that order"),
        ("alerts.microsleep=1", "there is no setting alerts.microsleep"),
        ("alerts.microsleep_s=1,5", "valid number"),
        ("tracking.seat=left", "only the sections"),
        ("alerts.sleep_s", "Write it as"),
    ],
)
def test_a_trial_that_cannot_be_run_is_refused(recorded, tried, cause):
    with pytest.raises(LidwatchError, match=f"--try {tried}: .*{cause}"):
        plan_trials(open_fleet([recorded / "van"]).runs, [tried], usual=False)


def test_no_file_of_a_users_is_overwritten(boxes, tmp_path):
    before = contents(boxes)
    run = run_lidwatch("pilot", boxes, "--out", boxes / "van/covered")
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert "episodes.csv: it is not part of a pilot's report" in run.stderr
    assert contents(boxes) == before
    report(boxes, out := boxes / "report")
    (out / "rates.csv").write_text("my notes")
    assert report(boxes, out).notes == []
    assert [path.read_text() for path in out.glob("*.kept-*")] == ["my notes"]


def test_a_folders_name_stays_text(boxes, tmp_path, monkeypatch):
    cut_off(boxes / "van/covered", 1)
    (boxes / "van").rename(tmp_path / "=<b>van")
    monkeypatch.chdir(tmp_path)
    report(Path("=<b>van"), out := tmp_path / "out")
    assert "=&lt;b&gt;van" in (out / "report.html").read_text("utf-8")
    assert rows(out / "episodes.csv")[0]["folder"] == "'=<b>van/covered"


def test_a_whole_run_that_a_quota_deleted_is_told_unless_it_was_collected(boxes, tmp_path):
    def notes():
        return " ".join(report(boxes, tmp_path / "out").notes)

    collected = shutil.copytree(boxes / "van", tmp_path / "van")
    for folder in (boxes / "van").glob("covered*"):
        write_summary(folder, read_record(folder / "summary.json", Summary))  # its clock was edited
    size_mb = sum(path.stat().st_size for path in boxes.glob("van/covered*/*")) / 1e6
    Quota(boxes / "van", size_mb - 1e-6).enforce()
    assert "deleted 1 folder, of which 1 had episodes" in notes()
    collected.rename(boxes / "earlier")
    assert "quota" not in notes()
