"""A camera's timestamps as times on this machine's clock."""

MAX_LAG_S = 0.25
"""No frame is dated earlier than this before it arrived."""


class LiveClock:
    """Keeps the camera's own steps between frames, which the network's jitter does not touch.

    A frame was taken before it arrived, and not long before. A stamp that says otherwise (a
    drifting or wrong clock, a stall, the burst after one) moves the offset by just enough.
    """

    def __init__(self) -> None:
        self._offset_s: float | None = None
        self.slip_s = 0.0
        """How much further behind the stream fell with the newest frame."""

    def taken_s(self, stamp_s: float, arrived_s: float) -> float:
        """When the frame with this stamp was taken."""
        stated_s = arrived_s if self._offset_s is None else stamp_s + self._offset_s
        taken_s = min(max(stated_s, arrived_s - MAX_LAG_S), arrived_s)
        self._offset_s, self.slip_s = taken_s - stamp_s, max(0.0, taken_s - stated_s)
        return taken_s
