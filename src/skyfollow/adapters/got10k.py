"""A tracker for the got10k toolkit's experiments."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import got10k.trackers
import numpy as np
from PIL.Image import Image

from skyfollow.tracking.tracker import Tracker


class TrackerSkyfollow(got10k.trackers.Tracker):
    """The toolkit keeps results under `name` and skips those that exist, so by default each model has its own."""

    def __init__(
        self, model: str | Path = "default", device: str = "cpu", threads: int = 1, name: str | None = None
    ) -> None:
        super().__init__(name or f"skyfollow-{Path(model).stem}", is_deterministic=True)
        self.tracker = Tracker(model, device, threads)

    def init(self, image: Image, box: Iterable[float]) -> None:
        self.tracker.init(_bgr(image), box)

    def update(self, image: Image) -> np.ndarray:
        return np.array(self.tracker.update(_bgr(image)).box)


def _bgr(image: Image) -> np.ndarray:
    return cv2.cvtColor(np.asarray(image if image.mode == "RGB" else image.convert("RGB")), cv2.COLOR_RGB2BGR)
