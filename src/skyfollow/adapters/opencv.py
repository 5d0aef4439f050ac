"""A drop-in for OpenCV's trackers."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from skyfollow.tracking.tracker import Tracker


class TrackerSkyfollow:
    """Has the methods of `cv2.Tracker`. `tracker` is the skyfollow tracker inside, for `correct` and full results."""

    def __init__(self, model: str | Path = "default", device: str = "cpu", threads: int = 1) -> None:
        self.tracker = Tracker(model, device, threads)

    @classmethod
    def create(cls, model: str | Path = "default", device: str = "cpu", threads: int = 1) -> "TrackerSkyfollow":
        return cls(model, device, threads)

    def init(self, image: np.ndarray, boundingBox: Iterable[float]) -> None:
        self.tracker.init(image, boundingBox)

    def update(self, image: np.ndarray) -> tuple[bool, tuple[int, int, int, int]]:
        """Whether the target was found, and its box in whole pixels: the best guess when it was not."""
        result = self.tracker.update(image)
        x, y, w, h = result.box
        left, top = round(x), round(y)
        return result.found, (left, top, max(round(x + w) - left, 1), max(round(y + h) - top, 1))

    def getTrackingScore(self) -> float:
        """The latest result's score, from 0 to 1."""
        return 0.0 if self.tracker.track is None else float(self.tracker.track.result.score)
