import json
import shutil
from dataclasses import replace
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pytest

from lidwatch.errors import LidwatchError
from lidwatch.study.logs import DriveOptions, read_log
from lidwatch.study.logs.driving import low_pass
from lidwatch.study.outcomes import outcomes_of
from tests.support import run_lidwatch, write_table

RT_MS = (250, 99, 300, 500, 499, 45_000, 120)
# Each PVT layout of those trials, which begin every 50 s.
PEBL_PVT = "sub,block,trial,ISI,ISIbin,abstime,rt,type\n" + "".join(
    f"7,1,{at},2600.5,2000,{at * 50_000},{rt},2\n" for at, rt in enumerate(RT_MS)
)
LIEGE = "2014-11-26_23.58.00.000\n" + "".join(
    ";".join(
        str(np.datetime64("2014-11-26T23:58:03.000") + np.timedelta64(at * 50_000 + delay_ms, "ms"))
        for delay_ms in (0, rt)
    )
    .replace("T", "_")
    .replace(":", ".")
    + "\n"
    for at, rt in enumerate(RT_MS)
)
BIDS_SECONDS = "onset\tduration\tresponse_time\n" + "".join(
    f"{3 + at * 50}\t0\t{rt / 1000}\n" for at, rt in enumerate(RT_MS)
)
NUMBERED = "".join(f"{at}\t{rt}\n" for at, rt in enumerate(RT_MS))
PVT_LOGS = {
    "PEBL": PEBL_PVT,
    "PEBL 2010": PEBL_PVT.replace(",", " "),
    "PEBL from a German Excel": "Export\r\n\r\n" + PEBL_PVT.replace(",", ";").replace(".", ","),
    "Liège": LIEGE,
    "Liège from Excel": "PVT 1\n" + LIEGE.replace(";", ",").replace("00.000\n", "00.000,\n,\n", 1),
    "BIDS in seconds": BIDS_SECONDS,
    "BIDS in milliseconds": "trial\tresponse_time\n" + NUMBERED,
    "BIDS misspelt": "trail\tresponse_time\n" + NUMBERED,
    "BIDS cut short": "trial\tresponse\n" + NUMBERED,
    "with remarks and thousands": "trial;response;note\n"
    + NUMBERED.replace("\t", ";").replace("45000", "45.000"),
    "with a row of units": BIDS_SECONDS.replace("time\n", "time\ns\ts\ts\n"),
    "one column": "RT (ms)\n" + "\n".join(map(str, RT_MS)),
}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "log.txt"
        path.write_text(text, encoding="utf-8", newline="")
        return path

    return save


def check(log, **expected):
    """The arithmetic, on logs that are short enough to follow."""
    outcomes = outcomes_of(replace(log, is_too_short=False))
    assert {name: outcomes[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("layout", PVT_LOGS)
def test_every_pvt_layout_gives_the_same_outcomes(layout, saved):
    valid = np.array([120, 250, 300, 499, 500, 30_000])
    check(
        read_log(saved(PVT_LOGS[layout])),
        trials=6,
        lapses=2,
        false_starts=1,
        time_outs=1,
        median_rt_ms=399.5,
        sd_rt_ms=valid.std(ddof=1),
        mean_speed_per_s=np.mean(1000 / valid),
        fastest_tenth_rt_ms=120,
        slowest_tenth_speed_per_s=1 / 30,
    )


@pytest.mark.parametrize("text", [PEBL_PVT, LIEGE, BIDS_SECONDS])
def test_onsets_are_on_the_logs_own_clock(text, saved):
    onsets_s = read_log(saved(text)).rows["onset_s"].to_numpy()
    assert onsets_s == pytest.approx(3 + 50 * np.arange(7), abs=1e-3)


def test_a_clock_with_thousands_commas_is_in_milliseconds(saved):
    text = 'sub,ISI,abstime,rt\n1,600,"9,000",250\n1,600,"15,000",260\n'
    assert read_log(saved(text)).rows["onset_s"].to_list() == [10, 16]


def test_times_to_the_microsecond_are_not_thousands(saved):
    check(read_log(saved("rt\n250.125\n310.500\n412.875\n")), median_rt_ms=310.5)


def test_the_brief_pvt_has_a_shorter_lapse(saved):
    check(read_log(saved(BIDS_SECONDS), "pvt_b"), lapses=3)


def test_the_command_prints_json_with_null_for_unknown(saved):
    outcomes = json.loads(
        run_lidwatch("study", "score", saved("rt\n512\n99\n9\n"), "--json").stdout
    )
    assert (outcomes["lapses"], outcomes["median_rt_ms"], outcomes["sd_rt_ms"]) == (1, 512, None)
    assert "only 3 trials" in outcomes["notes"][0]


@pytest.mark.parametrize("header", ["", PEBL_PVT.partition("\n")[0] + "\n"])
def test_an_appended_run_is_not_mixed_with_the_first(header, saved):
    path = saved(PEBL_PVT + header + "7,1,1,2000,2000,900,-1500,1\n7,1,2,2000,2000,5000,210,2\n")
    with pytest.raises(LidwatchError, match=rf"line {9 + bool(header)}: another run starts here"):
        read_log(path)
    check(read_log(path, run=1), trials=6)
    check(read_log(path, run=2), trials=1, false_starts=1, median_rt_ms=210)


@pytest.mark.parametrize(
    ("header", "separator", "waited"),
    [
        ("subNum,block,trial,time0,delay,delay2,rt,resp1,resp2\n", ",", "NO_RESPONSE"),
        ("", " ", "[<timeout>]"),
    ],
)
def test_simple_reaction_time(header, separator, waited, saved):
    trials = [(200, waited), (300, waited), (220, "x"), (140, waited), (3001, waited)]
    rows = [
        f"ab-1,1,{at + 1},{at * 5000},250,251,{rt},{first},x\n".replace(",", separator)
        for at, (rt, first) in enumerate(trials)
    ]
    log = read_log(saved(header + "".join(rows)))
    check(log, trials=2, mean_rt_ms=250, anticipations=2, too_slow=1)


def test_toav_by_halves(saved):
    trials = [(1, 400), (0, -1), (0, 350), (0, -1), (1, 500), (1, -1), (1, 90), (0, -1)]
    rows = [
        f"3   {at}     {target}    {int(rt == 90)}    {int(rt > 0)}   0   0   {at * 2000} {rt}\n"
        for at, (target, rt) in enumerate(trials)
    ]
    check(
        read_log(saved("sub trial targ toofast responded corr mult time rt\n" + "".join(rows))),
        omissions=1,
        commissions=1,
        anticipations=1,
        mean_rt_ms=450,
        d_prime=2 * NormalDist().inv_cdf(3.5 / 5),
        first_half_commissions=1,
        second_half_commissions=0,
        second_half_omission_share=1 / 3,
    )


STROOP_LOGS = {
    "PEBL colours": """\
subnum,responsecond,code,block,trial,stimword,stimcolorid,stimcolorname,cond,responded,response,\
correct,abstime,rt,randomerror,incong,speechduration,recordtime
1,keyboard,a,Practice1,-24,red,2,blue,I,1,2,1,1000,2000,0,0,0,0
1,keyboard,a,1,1,red,1,red,C,1,1,1,4000,600,0,0,0,0
1,keyboard,a,1,2,red,2,blue,I,1,2,1,7000,750,0,0,0,0
1,keyboard,a,1,3,red,2,blue,I,0,<timeout>,0,9000,3000,0,0,0,0
1,keyboard,a,1,4,and,2,blue,N,1,2,1,13000,650,0,1,0,0
""",
    "PEBL numbers": """\
subnum,response,code,block,trial,stim,cond,responded,response,correct,abstime,rt,speechduration,\
recordtime
1,keyboard,a,0,0,11,I,1,2,1,1000,2000,0,0
1,keyboard,a,1,1,22,C,1,2,1,4000,600,0,0
1,keyboard,a,1,2,33,I,1,2,1,7000,750,0,0
1,keyboard,a,1,3,33,I,1,3,0,9000,400,0,0
1,keyboard,a,1,4,ZZ,N,1,2,1,13000,650,0,0
""",
    "PEBL 2010": """\
1 1 1 1 1 2 2 red blue 3 1 1 1000 2000
1 2 2 2 1 1 1 red red 1 1 1 4000 600
1 2 3 2 1 2 2 red blue 1 1 1 7000 750
1 2 4 2 1 2 2 red blue 3 0 1 9000 400
1 2 4 2 1 2 2 red blue 1 1 2 9000 1400
1 2 5 2 1 4 3 red xxxxx 1 1 1 13000 650
""",
    "BIDS": """\
onset\tduration\tcorrect\tcondition\tresponse_time
1\t1\tn/a\tfixation\tn/a
4\t1\tY\tcongruent\t0.6
7\t1\tY\tincongruent\t0.75
9\t1\tY\tincongruent\t0.000
13\t1\tY\tneutral\t0.65
""",
}


@pytest.mark.parametrize("layout", STROOP_LOGS)
def test_stroop_counts_correct_first_answers_after_practice(layout, saved):
    log = read_log(saved(STROOP_LOGS[layout]))
    check(log, trials=4, accuracy=0.75, interference_ms=150, interference_over_neutral_ms=100)


def test_victoria_stroop(saved):
    header = (
        "subnum,round,block,trial,word,color,part,xpos,ypos,resp,rname,correct,intrusion,"
        "numresponses,time0,timea,timeend,trialtime,responsetime\n"
    )
    tries = [("d", 1, 0, 500), ("w", 1, 900, 600), ("c", 0, 2000, 400), ("c", 1, 2000, 1500)]
    rows = [
        f"1,1,1,1,red,blue,{part},0,0,1,red,{correct},0,1,{start},0,0,{time},0\n"
        for part, correct, start, time in [("practice", 0, -900, 700), *tries, ("c", 1, 4000, 900)]
    ]
    log = read_log(saved(header + "".join(rows)))
    check(log, accuracy=0.75, dots_rt_ms=500, interference_over_neutral_ms=300)


def bids_pvt(onsets_s, rt_s=0.3):
    return "onset,response_time\n" + "".join(f"{onset_s},{rt_s}\n" for onset_s in onsets_s)


def own_log(task, trials, planned, block=1):
    header = (
        "format_version,task,block,condition,answer,onset_s,rt_ms,response,done_share,focus_lost"
    )
    rows = (
        f"1,{task},{block},go,red,{6 * at},{300 + 300 * (at % 2)},red,{(at + 1) / planned},0"
        for at in range(trials)
    )
    return "\n".join([header, *rows]) + "\n"


@pytest.mark.parametrize(
    "text",
    [bids_pvt([3, 9]), *(own_log(task, 2, 90) for task in ("pvt", "srt", "stroop", "gonogo"))],
)
def test_two_trials_are_not_a_task(text, saved):
    log = read_log(saved(text))
    assert "incomplete" in log.notes[0]
    for part in (log, log.between(0, 60)):
        known = {name for name, value in outcomes_of(part).items() if np.isfinite(value)}
        assert known <= {"trials", "first_half_trials", "second_half_trials", "without_time"}
        assert outcomes_of(part)["trials"] == 2


def test_half_a_task_has_means_but_no_counts_except_in_its_epochs(saved):
    log = read_log(saved(own_log("pvt", 40, 80)))
    assert "after 40 trials, 50% of the way" in log.notes[0]
    assert np.isnan(outcomes_of(log)["lapses"])
    assert (outcomes_of(log)["lapse_share"], outcomes_of(log.between(0, 12))["lapses"]) == (0.5, 1)


@pytest.mark.parametrize(
    ("text", "lapses"), [(own_log("pvt", 4, 4), 2), (bids_pvt(range(0, 180, 33), rt_s=30), 6)]
)
def test_a_whole_task_of_few_trials_is_scored(text, lapses, saved):
    log = read_log(saved(text), "pvt")
    assert (outcomes_of(log)["lapses"], log.notes) == (lapses, [])


def test_a_break_is_not_time_on_task_but_a_lapse_is(saved):
    text = bids_pvt([*range(0, 61, 6), *range(105, 166, 6)]) + "171,29\n205,n/a\n240,0.3\n"
    log = read_log(saved(text))
    assert log.stretches_s == [(0, 60.3), (105, 240)]
    assert log.time_on_task_s == pytest.approx(195.3)
    assert log.notes == ["The PVT had 1 break, of 44.7 s in all. That is not time on task."]


def test_a_row_that_was_half_written_is_no_trial(saved):
    log = read_log(saved(own_log("pvt", 12, 12) + "1,pvt,1,,,80,5"))
    assert (len(log.rows), outcomes_of(log)["false_starts"]) == (12, 0)


@pytest.mark.parametrize(
    ("name", "answers", "rt_s", "sign"),
    [
        ("sub-01_task-gambles_events.tsv", "1", 0.4, "its name says"),
        ("events.tsv", "1234", 0.4, "respnum holds a choice"),
        ("events.tsv", "1", 1.6, "1600 ms is too slow"),
    ],
)
def test_another_task_is_not_taken_for_a_pvt(name, answers, rt_s, sign, tmp_path):
    rows = (f"{4 * at}\tgain\t{answers[at % len(answers)]}\t{rt_s}\n" for at in range(20))
    (tmp_path / name).write_text("onset\ttrial_type\trespnum\tresponse_time\n" + "".join(rows))
    with pytest.raises(LidwatchError, match=sign):
        read_log(tmp_path / name)
    assert outcomes_of(read_log(tmp_path / name, "pvt"))["trials"] == 20


def test_a_sessions_folder_is_scored_and_what_it_lacks_is_named(tmp_path):
    released = Path(__file__).parents[1] / "released/0.1.0/study"
    folder = shutil.copytree(next(released.iterdir()), tmp_path / "session")
    (folder / "task-04-stroop.csv").write_text(own_log("stroop", 5, 84, block=0))
    (folder / "task-05-gonogo.csv").unlink()
    found = json.loads(run_lidwatch("study", "score", folder, "--json").stdout)
    assert [own["task"] for own in found["tasks"]] == ["kss", "pvt", "srt"]
    assert (found["person"], found["tasks"][1]["median_rt_ms"]) == ("Zoë", 450)
    assert found["notes"] == [
        "Task 4, the Stroop test, is not scored: it stopped in practice, after 5 trials.",
        "Task 5, the go/no-go test, has no answers.",
    ]
    printed = run_lidwatch("study", "score", folder).stdout
    assert all(note in printed for note in [*found["notes"], *found["tasks"][1]["notes"]])


def test_bids_go_no_go(saved):
    text = "onset,trial_type,response_time\n1,go,0.4\n3,No-Go,n/a\n5,go,n/a\n7,nogo,0.3\n"
    check(read_log(saved(text)), omissions=1, commissions=1, mean_rt_ms=400)


@pytest.mark.parametrize(
    "text",
    [
        "subnum,timestamp,KSS,KSSTime\n1,Mon Jan 4 09:00:00 2010,7,2100\n",
        "time_s,KSS\n0,6\n300,8\n",
    ],
)
def test_ratings(text, saved):
    check(read_log(saved(text)), kss=7)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "no header line"),
        ("trial,rt\n", "no trials"),
        ("trial,response\n1,2\n2,4\n", "no column response_time"),
        ("subnum,trial,flank,rt\n1,1,0,450\n", "--task"),
        ("trial,rt\n1,250\n2,slow\n", "line 3, column rt: 'slow'"),
        (LIEGE + "2014-11-27_00.09.00.000\n", "line 9: it should hold stimulus;response"),
        ("2014-11-26_23.58.00.000\n", "nothing to score"),
        ("time_s,kss\n0,10\n", "line 2: kss is 10"),
        ("onset,trial_type,response_time\n1,face,0.5\n2,house,0.6\n", "--task"),
        ("time_s,lane_position\n0,0\n1,0\n0.5,0\n", "line 4: the time goes back"),
    ],
)
def test_a_wrong_log_is_explained(text, message, saved):
    with pytest.raises(LidwatchError, match=message):
        read_log(saved(text))


TIME_S = np.arange(0, 300, 0.05)
WEAVE_M = 0.3 * np.sin(2 * np.pi * TIME_S / 10)


@pytest.mark.parametrize(("swing_deg", "per_min"), [(5, 12), (1, 0)])
def test_a_drive_in_other_units(swing_deg, per_min, tmp_path):
    angle_deg = swing_deg * np.sin(2 * np.pi * TIME_S / 10) + np.sin(2 * np.pi * 8 * TIME_S)
    path = write_table(
        tmp_path / "d.csv", t=1000 * TIME_S, y=100 * WEAVE_M, a=np.radians(angle_deg)
    )
    options = DriveOptions("t", "y", "a", time_unit="ms", lane_unit="cm", steering_unit="rad")
    outcomes = outcomes_of(read_log(path, drive=options))
    assert outcomes["lane_position_sd_m"] == pytest.approx(0.3 / np.sqrt(2), rel=0.01)
    assert outcomes["steering_reversals_per_min"] == pytest.approx(per_min, abs=0.3)
    assert outcomes["fine_steering_reversals_per_min"] == pytest.approx(12, abs=0.3)


@pytest.mark.parametrize("is_within_lane", [True, False])
def test_a_lane_change_is_not_weaving(is_within_lane, tmp_path):
    across_m = WEAVE_M + np.interp(TIME_S, [147, 153], [0, 3.6])
    lane = 1.0 * (across_m > 1.8)
    columns = {"lane_position": across_m - 3.6 * lane}
    columns = columns if is_within_lane else {"lane_position": across_m, "lane_id": lane}
    outcomes = outcomes_of(read_log(write_table(tmp_path / "d.csv", time_s=TIME_S, **columns)))
    assert outcomes["lane_position_sd_m"] == pytest.approx(0.3 / np.sqrt(2), rel=0.02)
    assert np.isnan(outcomes["steering_reversals_per_min"])


def test_the_steering_filter_is_butterworths():
    from scipy.signal import butter, sosfiltfilt

    angle_deg = np.random.default_rng(0).normal(size=2001).cumsum()
    expected = sosfiltfilt(butter(2, 0.6, fs=60, output="sos"), angle_deg, padlen=2000)
    assert low_pass(angle_deg, 0.6 / 60) == pytest.approx(expected, abs=1e-6)
