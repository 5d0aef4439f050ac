"""Places in a video as people write them: a frame number, or a time."""

import math
import re

DEFAULT_FPS = 30.0  # of image folders, and of streams that state no rate
_CLOCK = re.compile(r"(?:(\d{1,4}):(?=[0-5]?\d:))?(\d{1,6}):([0-5]?\d(?:[.,]\d+)?)", re.ASCII)


def parse_place(place: int | str) -> int | float:
    """A frame number as an int, or `mm:ss`, `mm:ss.fff` or `hh:mm:ss` as a float of seconds."""
    text = str(place).strip()
    if whole := re.fullmatch(r"(\d{1,12})(?:[.,]0{1,2})?", text, re.ASCII):
        return int(whole[1])
    if clock := _CLOCK.fullmatch(text):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
    raise ValueError(f"{text!r} is neither a frame number from 0 nor a time such as 01:30")


def clock_text(seconds: float, decimals: int = 2) -> str:
    minutes, ticks = divmod(round(seconds * 10**decimals), 60 * 10**decimals)
    return f"{minutes:02d}:{ticks / 10**decimals:0{decimals + 3}.{decimals}f}"


def checked_fps(fps: float | None) -> float | None:
    if fps is not None and not (math.isfinite(fps) and 0.001 <= fps <= 10_000):
        raise ValueError(f"the frame rate must be from 0.001 to 10000 a second, not {fps}")
    return fps
