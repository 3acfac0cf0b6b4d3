"""The cases that any actor can play. Each is named by its number among the field cases."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from benchmarks.scenarios import effects
from benchmarks.scenarios.actors import Actor
from benchmarks.scenarios.effects import BOTH_EYES, LEFT_EYE, MOUTH, cover, levels, placed
from benchmarks.scenarios.film import Film, alert_times_s, during, spans
from lidwatch import Result


def usual_under(effect: effects.Effect, actor: Actor) -> Film:
    film = Film(actor, effect).usual()
    return film.expect("the eyes are seen", lambda result: result.summary.totals.coverage > 0.9)


def narrow_eyes(actor: Actor) -> Film:
    film = usual_under(effects.narrow_eyes(actor.points, 0.65), actor)
    return film.expect(
        "open reads open", lambda result: during(result, "eye_openness", 0, 2).median() > 0.85
    )


def strobe(actor: Actor) -> Film:
    film = Film(actor).usual()
    film.pictures[::2] = map(levels(0.06, 14), film.pictures[::2])
    return film.expect("nothing is unseen", lambda result: not spans(result, "unseen"))


def hidden_eyes(look: str, actor: Actor) -> Film:
    film = Film(actor).awake(2).under(cover(actor.points, BOTH_EYES, look)).awake(7)
    film.under(effects.unchanged).awake(1).blink().awake(1)
    film.expect(
        "unseen", lambda result: during(result, "eye_openness", 2.1, 8.9).is_null().mean() > 0.95
    )
    film.expect("one fault", lambda result: len(alert_times_s(result, "fault")) == 1)
    return film.expect(
        "pose goes on", lambda result: during(result, "yaw_deg", 2, 9).is_null().mean() < 0.1
    )


def face_mask(actor: Actor) -> Film:
    film = usual_under(cover(actor.points, MOUTH, "cloth", 0.9), actor)
    return film.expect(
        "yawns are unknown", lambda result: result.summary.totals.yawns_per_min is None
    )


def gap_then_blink(actor: Actor) -> Film:
    film = Film(actor).awake(2).under(levels(0, 16)).awake(4)
    film.under(effects.unchanged).awake(0.3).blink().awake(1.5)
    return film.expect("one gap", lambda result: len(spans(result, "unseen")) == 1)


def shut_from_the_start(actor: Actor) -> Film:
    film = Film(actor).sleep(7).awake(1)
    film.expect("it escalates", lambda result: len(alert_times_s(result, "unresponsive")) == 1)
    return film.expect("PERCLOS is high", lambda result: result.summary.totals.perclos > 0.75)


def slow_droop(actor: Actor) -> Film:
    film = Film(actor).awake(30)
    for share in np.linspace(0.97, 0.4, 15):
        film.under(effects.narrow_eyes(actor.points, share)).awake(4)
    return film.expect(
        "the droop shows", lambda result: during(result, "eye_openness", 86, 90).median() < 0.75
    )


def new_driver(actor: Actor, other: Actor) -> Film:
    size = actor.shut.shape[::-1]
    film = Film(actor).awake(4).blink().awake(2).under(levels(0, 60)).awake(1)
    narrow = effects.narrow_eyes(other.points, 0.7)
    film.actor = other
    film.under(lambda gray: cv2.resize(narrow(gray), size)).awake(5).usual()
    film.expect("one change is recorded", lambda result: len(result.summary.profile) == 2)
    return film.expect(
        "open reads open", lambda result: during(result, "eye_openness", 12, 14).median() > 0.85
    )


def sleeping_passenger(actor: Actor, other: Actor) -> Film:
    passenger = _beside(other, actor, 0.75)(other.shut)
    film = Film(actor, lambda gray: np.hstack([gray, passenger])).awake(2).blink().awake(1)
    film.play([np.full_like(actor.shut, 70)], 4).awake(2).blink().awake(1)
    return film.expect(
        "the driver is unseen", lambda result: during(result, "eye_openness", 4, 7).is_null().all()
    )


def at_rate(fps: float, actor: Actor) -> Film:
    return Film(actor, fps=fps).usual()


def forehead_cut_off(actor: Actor) -> Film:
    return usual_under(lambda gray: gray[int(actor.points[[105, 334], 1].min()) - 8 :], actor)


def slump(actor: Actor) -> Film:
    film, (height, width) = Film(actor).awake(2).fall_asleep(1.3), actor.shut.shape
    for drop_px in np.linspace(0, height, 20):
        film.under(placed((width, height), 0, drop_px)).play([actor.shut])
    film.play([actor.shut], 5.5)
    return film.expect(
        "the alarm goes on", lambda result: len(alert_times_s(result, "unresponsive")) == 1
    )


def dropped_frames(actor: Actor) -> Film:
    """A hole with the eyes shut on both sides, and then half the frame rate."""
    film = Film(actor, blinks=None).awake(2).play([actor.shut], 0.3)
    film.pictures += [None] * 60
    film.play([actor.shut], 0.3).awake(2).sleep(1.8).awake(1)
    film.pictures[150::2] = [None] * len(film.pictures[150::2])
    film.expect("the hole is unseen", lambda result: len(spans(result, "unseen")) == 1)
    return film.expect(
        "it is told", lambda result: any("missing" in note for note in result.summary.notes)
    )


def turned(quarters: int, actor: Actor) -> Film:
    """A camera that is mounted sideways or upside down, and does not say so."""
    film = usual_under(lambda gray: np.rot90(gray, quarters).copy(), actor)
    return film.expect(
        "the head is upright", lambda result: abs(result.frames["roll_deg"].median()) < 25
    )


def close_up(actor: Actor) -> Film:
    (left, top), (right, bottom) = np.percentile(actor.points, [1, 96], axis=0).astype(int).clip(0)
    return usual_under(lambda gray: cv2.resize(gray[top:bottom, left:right], (400, 400)), actor)


def photograph(actor: Actor) -> Film:
    film = Film(actor).play(actor.open[-1:], 15)
    return film.expect("a fault", lambda result: len(alert_times_s(result, "fault")) == 1)


def frozen_under_a_clock(actor: Actor) -> Film:
    film = Film(actor).awake(3)
    for second in range(14):
        stamp = (f"12:00:{second:02}", (8, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 255, 2)
        film.play([cv2.putText(actor.open[-1].copy(), *stamp)], 1)
    return film.expect("a fault", lambda result: len(alert_times_s(result, "fault")) == 1)


def collapse(actor: Actor) -> Film:
    film, (height, width) = Film(actor, blinks=None).awake(3), actor.shut.shape
    for drop_px in np.linspace(0, height, 15):
        film.under(placed((width, height), 0, drop_px)).play(actor.open[-1:])
    film.play(actor.open[-1:], 6).has_collapsed = True
    return film.expect(
        "unresponsive in 6.5 s",
        lambda result: min(alert_times_s(result, "unresponsive"), default=99) < 9.6,
    )


def _beside(other: Actor, actor: Actor, size: float) -> effects.Effect:
    """Makes a picture like the actor's, with the other's face at `size` times the actor's."""
    height, width = actor.shut.shape
    zoom = size * np.ptp(actor.points[:, 1]) / np.ptp(other.points[:, 1])
    return placed((width, height), *((width / 2, height / 2) - zoom * other.points[168]), zoom)


def _notes_several_faces(result: Result) -> bool:
    return any("Several faces" in note for note in result.summary.notes)


def passenger_comes_first(actor: Actor, other: Actor) -> Film:
    passenger = _beside(other, actor, 0.65)(other.open[-1])
    film = Film(actor, lambda gray: np.hstack([gray, passenger]), blinks=None)
    film.play([np.full_like(actor.shut, 70)], 2).awake(5).sleep(1.8).awake(1)
    return film.expect("several faces are noted", _notes_several_faces)


def helper_leaves(actor: Actor, other: Actor) -> Film:
    helper = _beside(other, actor, 1.3)(other.open[-1])
    film = Film(actor, lambda gray: np.hstack([gray, helper]), blinks=None).awake(3)
    film.under(lambda gray: np.hstack([gray, np.full_like(gray, 70)])).awake(13).sleep(1.8).awake(1)
    return film.expect("several faces are noted", _notes_several_faces)


def _with_points(
    make: Callable[..., effects.Effect], *arguments: object
) -> Callable[[Actor], Film]:
    return lambda actor: usual_under(make(actor.points, *arguments), actor)


CASES: dict[str, Callable[[Actor], Film]] = {
    "1 narrow eyes": narrow_eyes,
    "6 a quarter of the light": partial(usual_under, levels(0.25, 12)),
    "6 washed out": partial(usual_under, levels(1.5, 40)),
    "6 flat grey": partial(usual_under, levels(0.3, 140)),
    "6 hard side light": _with_points(effects.side_light),
    "6 glints": _with_points(effects.glints),
    "7 strobing lamp": strobe,
    "8 hand": partial(hidden_eyes, "hand"),
    "8 sunglasses": partial(hidden_eyes, "dark"),
    "8 fringe": partial(hidden_eyes, "hair"),
    "8 skin-coloured patch": partial(hidden_eyes, "patch"),
    "9 one eye hidden": _with_points(cover, LEFT_EYE, "patch"),
    "10 face mask": face_mask,
    "11 black, then a blink": gap_then_blink,
    "12 shut from the start": shut_from_the_start,
    "13 slow droop": slow_droop,
    "16 in 16:9": partial(usual_under, placed((854, 480), 150, 20, 1.5)),
    "16 in 9:16": partial(usual_under, placed((480, 854), 0, 200, 1.3)),
    "16 at 15 fps": partial(at_rate, 15),
    "16 at 60 fps": partial(at_rate, 60),
    "16 mirrored": partial(usual_under, lambda gray: cv2.flip(gray, 1)),
    "17 from the side": partial(usual_under, effects.from_the_side),
    "17 forehead cut off": forehead_cut_off,
    "17 small in a wide frame": partial(usual_under, placed((1280, 720), 860, 300, 0.85)),
    "17 upside down": partial(turned, 2),
    "17 sideways": partial(turned, 1),
    "17 close up": close_up,
    "17 at the edge of a wide lens": partial(usual_under, effects.at_wide_edge),
    "18 collapses with open eyes": collapse,
    "18 slumps out of sight": slump,
    "19 dropped frames": dropped_frames,
    "19 a photograph": photograph,
}
TWO_ACTOR_CASES: dict[str, Callable[[Actor, Actor], Film]] = {
    "14 new driver": new_driver,
    "15 sleeping passenger": sleeping_passenger,
    "15 passenger comes first": passenger_comes_first,
    "15 helper leaves": helper_leaves,
}
