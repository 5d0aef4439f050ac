"""Checks on what callers hand to a tracker, and the limits that they enforce."""

import math
from collections.abc import Iterable

import numpy as np

from skyfollow.box import Box

MOST_FRAME_SIDE = 16384  # pixels
MOST_TARGETS = 256
LEAST_BOX_SIDE = 1.0  # pixels


def checked_frame(frame: object) -> np.ndarray:
    if not isinstance(frame, np.ndarray):
        raise ValueError(f"a frame must be a NumPy array, not {'None' if frame is None else type(frame).__name__}")
    if frame.dtype != np.uint8:
        raise ValueError(f"a frame must hold uint8 values from 0 to 255, not {frame.dtype}")
    if frame.ndim not in (2, 3) or frame.shape[2:] not in ((), (1,), (3,), (4,)):
        raise ValueError(f"a frame must be height × width, in grey, BGR or BGRA; its shape is {frame.shape}")
    if min(frame.shape[:2]) < 2:
        raise ValueError(f"a frame needs at least 2 px a side; its shape is {frame.shape}")
    if max(frame.shape) > MOST_FRAME_SIDE:
        raise ValueError(f"the frame is {frame.shape[1]}×{frame.shape[0]}; the limit is {MOST_FRAME_SIDE} px a side")
    return frame


def checked_box(values: Iterable[float], frame: np.ndarray) -> Box:
    """The part of the box that lies in the frame."""
    try:
        if isinstance(values, str | bytes):
            raise TypeError
        box = Box(*map(float, values))
    except (TypeError, ValueError):
        raise ValueError(f"a box must be four numbers x, y, w, h, not {values!r}") from None
    shown, (height, width) = ",".join(f"{value:g}" for value in box), frame.shape[:2]
    if not all(map(math.isfinite, box)):
        raise ValueError(f"the box {shown} holds a value that is not a finite number")
    if min(box.w, box.h) < LEAST_BOX_SIDE:
        raise ValueError(f"the box {shown} is empty: its width and height must be at least {LEAST_BOX_SIDE:g} px")
    left, top = max(box.x, 0.0), max(box.y, 0.0)
    beyond_right, beyond_bottom = max(box.x + box.w - width, 0), max(box.y + box.h - height, 0)
    inside = Box(left, top, box.w - (left - box.x) - beyond_right, box.h - (top - box.y) - beyond_bottom)
    if min(inside.w, inside.h) < LEAST_BOX_SIDE:
        raise ValueError(f"the box {shown} is outside the {width}×{height} frame")
    return inside


def checked_time(time: float | None) -> float | None:
    try:
        if time is None or math.isfinite(time):
            return None if time is None else float(time)
    except TypeError:
        pass
    raise ValueError(f"time must be a finite number of seconds, not {time!r}")
