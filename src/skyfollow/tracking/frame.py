"""One frame, with what is worked out from it once for all targets."""

import math
from functools import cached_property

import cv2
import numpy as np

from skyfollow.box import Box
from skyfollow.runtime.crops import to_bgr
from skyfollow.tracking import camera
from skyfollow.tracking.inputs import LEAST_BOX_SIDE, checked_frame

OVERVIEW = (2 * camera.THUMBNAIL[0], 2 * camera.THUMBNAIL[1])  # width, height


class Frame:
    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels = checked_frame(pixels)
        self.size = pixels.shape[1], pixels.shape[0]

    @cached_property
    def thumbnail(self) -> np.ndarray:
        return cv2.resize(self.overview, camera.THUMBNAIL, interpolation=cv2.INTER_AREA)

    @cached_property
    def view(self) -> camera.View:
        return camera.View(self.thumbnail)

    @cached_property
    def overview(self) -> np.ndarray:
        """Samples of the frame, whose cost does not depend on its size."""
        return to_bgr(cv2.resize(self.pixels, OVERVIEW))

    def glimpse(self, box: Box) -> bytes:
        """A few pixels in and around the box: enough to tell whether it has changed."""
        x, y, w, h = box.x - 8, box.y - 8, box.w + 16, box.h + 16
        rows = slice(max(int(y), 0), math.ceil(y + h) + 1, int(h) // 12 + 1)
        return self.pixels[rows, max(int(x), 0) : math.ceil(x + w) + 1 : int(w) // 12 + 1].tobytes()

    def confine(self, box: Box) -> Box:
        """The nearest box that is no larger than the frame and has its centre in it."""
        (x, y), (width, height) = box.centre, self.size
        w, h = min(max(box.w, LEAST_BOX_SIDE), width), min(max(box.h, LEAST_BOX_SIDE), height)
        return Box.around(min(max(x, 0.0), width), min(max(y, 0.0), height), w, h)
