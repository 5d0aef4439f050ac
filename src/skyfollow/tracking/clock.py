"""Time between frames, for sources that are even, uneven or silent about it."""

from typing import NamedTuple

DEFAULT_INTERVAL = 1 / 30  # seconds a frame where the caller gives no times
LEAST_GAP = 1e-3  # seconds
LONGEST_GAP = 60  # usual gaps: after that, more time adds nothing to the doubt


class Clock(NamedTuple):
    time: float | None = None  # seconds, as the caller last gave it
    interval: float | None = None  # seconds: the usual gap between frames
    elapsed: float = DEFAULT_INTERVAL  # seconds since the frame before
    frames: float = 1.0  # the same, in usual gaps

    def tick(self, time: float | None) -> "Clock":
        """A time that is missing, repeats or runs back counts as one usual gap."""
        if time is None or self.time is None or time < self.time + LEAST_GAP:
            return Clock(time, self.interval, self.interval or DEFAULT_INTERVAL)
        usual = self.interval or min(time - self.time, LONGEST_GAP * DEFAULT_INTERVAL)
        elapsed = min(time - self.time, LONGEST_GAP * usual)
        return Clock(time, usual + 0.2 * (min(elapsed, 3 * usual) - usual), elapsed, elapsed / usual)
