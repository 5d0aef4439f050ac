"""How a model wants its input cut from a frame."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import cv2
import numpy as np

from skyfollow.box import Box

ROUGH_SCALE = 0.6  # under this enlargement, plain sampling aliases
SOFT_SCALE = 1.5  # sharpening sets in between this enlargement and one more
_TO_BGR = {1: cv2.COLOR_GRAY2BGR, 4: cv2.COLOR_BGRA2BGR}


class Crop(NamedTuple):
    """A square of `side` pixels that shows the frame around (x, y), enlarged by `scale`."""

    x: float
    y: float
    scale: float
    side: int

    @property
    def area(self) -> Box:
        """The part of the frame that the crop shows."""
        return Box.around(self.x, self.y, self.side / self.scale, self.side / self.scale)

    def to_frame(self, left: float, top: float, right: float, bottom: float) -> Box:
        x, y, scale, side = self
        width, height = (right - left) / scale, (bottom - top) / scale
        return Box(x + (left - side / 2) / scale, y + (top - side / 2) / scale, width, height)

    def corners(self, box: Box) -> tuple[float, float, float, float]:
        """A box of the frame, in the crop's pixels."""
        left, top = (box.x - self.x) * self.scale + self.side / 2, (box.y - self.y) * self.scale + self.side / 2
        return left, top, left + box.w * self.scale, top + box.h * self.scale


@dataclass(frozen=True)
class CropRule:
    measure: Literal["area", "context"] = "area"  # a target's size: √(w·h), or SiamFC's √((w+p)(h+p)), p = (w+h)/2
    unit: float = 40  # pixels: that size in a crop
    side: int = 96  # pixels: the search crop
    padding: Literal["edge", "mean"] = "edge"  # outside the frame: its nearest pixel, or its mean colour
    sharpen: float = 0.0  # the strength of the unsharp mask on a much enlarged crop, whose edges are too soft to match

    def size(self, box: Box) -> float:
        if self.measure == "context":
            margin = (box.w + box.h) / 2
            return math.sqrt((box.w + margin) * (box.h + margin))
        return max(box.side, box.w / 2.4, box.h / 2.4)  # a long, thin box must still fit

    def around(self, box: Box, side: int | None = None) -> Crop:
        (x, y), scale, side = box.centre, self.unit / self.size(box), side or self.side
        if scale >= ROUGH_SCALE:
            return Crop(x, y, scale, side)
        half = math.ceil(side / scale / 2)  # on whole pixels, it is cut several times as fast
        return Crop(round(x), round(y), side / half / 2, side)


def to_bgr(image: np.ndarray) -> np.ndarray:
    channels = 1 if image.ndim == 2 else image.shape[2]
    return image if channels == 3 else cv2.cvtColor(image, _TO_BGR[channels])


def cut(frame: np.ndarray, crop: Crop, fill: tuple[float, ...] | None = None, sharpen: float = 0) -> np.ndarray:
    """The crop's BGR pixels. The cost does not depend on the frame's size. Without `fill`, edges repeat."""
    if crop.scale < ROUGH_SCALE:  # sample twice as finely and average
        side, part = 2 * crop.side, _whole_pixels(frame, crop.area)
        if part is None:
            finer = _warp(frame, Crop(crop.x, crop.y, 2 * crop.scale, side), fill, 0)
        else:
            finer = cv2.resize(part, (side, side))
        return to_bgr(cv2.resize(finer, (crop.side, crop.side), interpolation=cv2.INTER_AREA))
    return to_bgr(_warp(frame, crop, fill, sharpen * min(crop.scale - SOFT_SCALE, 1)))


def sharpened(image: np.ndarray, strength: float) -> np.ndarray:
    return cv2.addWeighted(image, 1 + strength, cv2.GaussianBlur(image, (5, 5), 0.9), -strength, 0)


def _whole_pixels(frame: np.ndarray, area: Box) -> np.ndarray | None:
    """The area's pixels, if it lies in the frame and on their edges."""
    x, y, w, h = whole = [round(value) for value in area]
    is_inside = 0 <= x <= frame.shape[1] - w and 0 <= y <= frame.shape[0] - h
    return frame[y : y + h, x : x + w] if is_inside and math.dist(whole, area) < 1e-6 else None


def _warp(frame: np.ndarray, crop: Crop, fill: tuple[float, ...] | None, sharpen: float) -> np.ndarray:
    left, top, span, _ = crop.area
    height, width = frame.shape[:2]
    # OpenCV copies an array that is not contiguous, so hand it only the part that is needed.
    x0, y0 = min(max(int(left) - 1, 0), width - 1), min(max(int(top) - 1, 0), height - 1)
    part = frame[y0 : max(int(top + span) + 2, y0 + 1), x0 : max(int(left + span) + 2, x0 + 1)]
    if part.shape[:2] == (1, 1):  # OpenCV 4.5 misreads the strides of a single pixel
        part = part.repeat(2, 0).repeat(2, 1)
    if sharpen > 0:
        part = sharpened(part, sharpen)
    step = 1 / crop.scale
    matrix = np.array([[step, 0, left - x0 + (step - 1) / 2], [0, step, top - y0 + (step - 1) / 2]])
    border = cv2.BORDER_REPLICATE if fill is None else cv2.BORDER_CONSTANT
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(part, matrix, (crop.side, crop.side), flags=flags, borderMode=border, borderValue=fill or ())
