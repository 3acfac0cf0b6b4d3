"""What the vehicle's state changes, told as stories at several frame rates."""

import numpy as np
import pytest

from lidwatch.analysis.online import OnlineAnalyser
from lidwatch.analysis.vehicle import Vehicle, VehicleChange
from lidwatch.settings import load_settings
from tests.scoring.stories import SOURCE, during, observed, times
from tests.support import lid_signal

OFF, IDLING, DRIVING = Vehicle(0, False), Vehicle(0, True), Vehicle(60, True)
pytestmark = pytest.mark.parametrize("rate_hz", [12, 30])


def eyes(time_s, *closures):
    blinks = [(at_s, 0.06, 0.05, 0.12) for at_s in np.arange(2, time_s[-1], 4)]
    return lid_signal(time_s, blinks) * ~during(time_s, (-2, -1), *closures)


def drive(block, states, **overrides):
    analyser = OnlineAnalyser(load_settings(overrides=overrides), SOURCE)
    changes = [VehicleChange.to(state, time_s) for time_s, state in states.items()]
    updates = list(analyser.run([block], changes))
    alerts, episodes, windows = (
        [row for update in updates for row in getattr(update, name)]
        for name in ("alerts", "episodes", "windows")
    )
    return analyser, [(alert.kind, round(alert.time_s)) for alert in alerts], episodes, windows


def test_a_parked_nap_leaves_the_score_and_the_rates(rate_hz):
    time_s = times(300, rate_hz)
    block = observed(time_s, eyes(time_s, (65, 168)))
    analyser, alerts, _, windows = drive(block, {0: DRIVING, 60: OFF, 170: DRIVING})
    awake = drive(observed(time_s, eyes(time_s)), {})[0].totals()
    assert alerts == []
    assert analyser.totals().parked_s == pytest.approx(110)
    assert analyser.totals().coverage > 0.99
    assert analyser.totals().perclos == pytest.approx(awake.perclos, abs=0.002)
    assert analyser.totals().blinks_per_min == pytest.approx(15, abs=0.5)
    assert np.isnan([window.drowsiness for window in windows]).tolist() == [0, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("state", "least_kmh", "is_quiet"),
    [(IDLING, 0, False), (IDLING, 5, True), (Vehicle(None, True), 5, False), (DRIVING, 5, False)],
)
def test_closure_alarms_rest_under_a_speed_that_is_known(rate_hz, state, least_kmh, is_quiet):
    time_s = times(20, rate_hz)
    block = observed(time_s, eyes(time_s, (11, 13)))
    _, alerts, *_ = drive(block, {0: state}, **{"alerts.closure_min_kmh": least_kmh})
    assert alerts == ([] if is_quiet else [("microsleep", 12)])


def test_a_sleeper_who_rolls_off_is_woken_at_once(rate_hz):
    time_s = times(30, rate_hz)
    block = observed(time_s, eyes(time_s, (10, 22)))
    _, alerts, *_ = drive(block, {0: IDLING, 20: Vehicle(6)}, **{"alerts.closure_min_kmh": 5})
    assert alerts == [("unresponsive", 20)]


def test_the_road_is_learnt_only_while_moving(rate_hz):
    time_s = times(150, rate_hz)
    block = observed(time_s, eyes(time_s), yaw_deg=45.0 * during(time_s, (0, 120), (140, 145)))
    analyser, alerts, *_ = drive(block, {0: IDLING, 120: DRIVING})
    assert analyser.drivers.profile.ahead.yaw_deg == 0
    assert [kind for kind, time_s in alerts] == ["distracted"]
    assert alerts[0][1] in (143, 144)


@pytest.mark.parametrize("told_by", ["tracker", "vehicle"])
def test_a_new_driver_is_not_judged_by_the_last_ones_minute(rate_hz, told_by):
    time_s = times(200, rate_hz)
    openness = eyes(time_s, *((at_s, at_s + 4) for at_s in (101, 106, 111, 115.5)))
    block = observed(time_s, openness, track_id=(time_s >= 120) & (told_by == "tracker"))
    names = ("Ada", "Ben" if told_by == "vehicle" else "Ada")
    states = {at_s: Vehicle(60, driver=name) for at_s, name in zip((5, 120), names, strict=True)}
    analyser, alerts, episodes, _ = drive(block, states, **{"alerts.drowsy_level": 0.9})
    assert analyser.drivers.count == 2
    assert not [alert for alert in alerts if alert[1] > 120]
    assert (episodes[0].driver, episodes[0].speed_kmh) == ("Ada", 60)
    assert not analyser.policy.standing
