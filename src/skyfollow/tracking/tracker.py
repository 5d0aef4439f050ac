"""One target, followed frame by frame."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from skyfollow.runtime.model import load_model
from skyfollow.tracking.loop import Loop
from skyfollow.tracking.result import Result
from skyfollow.tracking.rule import Track


class Tracker:
    """Follows one target. Frames are uint8 arrays in BGR, BGRA or grey; boxes are x, y, w, h in 0-based pixels.

    `model` is a shipped name or a path, and `device` is `cpu`, `cuda` or `tensorrt`. Give `time`, in seconds, where
    frames are not evenly spaced. `track` holds all that the tracker knows: assign an earlier value to go back to it.
    """

    def __init__(self, model: str | Path = "default", device: str = "cpu", threads: int = 1) -> None:
        self.loop = Loop(load_model(model, device, threads))
        self.track: Track | None = None

    def init(self, frame: np.ndarray, box: Iterable[float], time: float | None = None) -> Result:
        """Start on a new target, forgetting any other."""
        self.track = self.loop.start(frame, box, time)
        return self.track.result

    def update(self, frame: np.ndarray, time: float | None = None) -> Result:
        """Find the target in the next frame."""
        (self.track,) = self.loop.advance([self._started("update")], frame, time)
        return self.track.result

    def correct(self, frame: np.ndarray, box: Iterable[float], time: float | None = None) -> Result:
        """Take a person's or a detector's word for where the target is, and keep what is remembered of it."""
        self.track = self.loop.start(frame, box, time, known=self._started("correct"))
        return self.track.result

    def _started(self, method: str) -> Track:
        if self.track is None:
            raise ValueError(f"call init(frame, box) before {method}")
        return self.track
