"""Places in a video as people write them: a frame number, or a time."""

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


def clock_text(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    return f"{minutes:02d}:{hundredths / 100:05.2f}"
