"""Lab Streaming Layer outlets, for recording beside EEG or a simulator."""

import time

from lidwatch.errors import LidwatchError
from lidwatch.live.messages import as_json
from lidwatch.live.tick import Tick

try:
    import pylsl
except RuntimeError as error:  # the wheel for Arm has no liblsl in it
    raise LidwatchError(
        "--lsl: pylsl cannot load liblsl. Install liblsl, and give its path in PYLSL_LIB."
    ) from error

_OBSERVED = ("yaw_deg", "pitch_deg", "roll_deg", "gaze_yaw_deg", "gaze_pitch_deg")
CHANNELS = ("eye_openness", "eye_left", "eye_right", "mouth_openness", *_OBSERVED)


class LslOutlets:
    """A sample for each frame, stamped with its arrival, and each alert, event and window as a
    marker of JSON. Pushing only fills liblsl's own bounded buffer."""

    def __init__(self, device: str) -> None:
        signals = pylsl.StreamInfo(
            "lidwatch", "Gaze", len(CHANNELS), pylsl.IRREGULAR_RATE, "float32", f"lidwatch-{device}"
        )
        signals.set_channel_labels(list(CHANNELS))
        markers = pylsl.StreamInfo(
            "lidwatch markers",
            "Markers",
            1,
            pylsl.IRREGULAR_RATE,
            "string",
            f"lidwatch-{device}-markers",
        )
        self._signals, self._markers = pylsl.StreamOutlet(signals), pylsl.StreamOutlet(markers)

    def take(self, tick: Tick) -> None:
        """Push the tick."""
        stamp_s = pylsl.local_clock() - (time.monotonic() - tick.arrived_s)
        for signals in tick.update.signals if tick.frame else ():
            derived = (signals.eye.value, signals.eye_left, signals.eye_right, signals.mouth.value)
            columns = (*derived, *(signals.observations[name] for name in _OBSERVED))
            self._signals.push_sample([float(column[-1]) for column in columns], stamp_s)
        for message in tick.of_type("alert", "event", "window"):
            self._markers.push_sample([as_json(message)], stamp_s)

    def close(self) -> None:
        """Take the outlets off the network."""
        if self._markers.have_consumers():
            time.sleep(0.2)  # liblsl discards what it has not sent yet
        del self._signals, self._markers
