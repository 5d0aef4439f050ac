"""What the rules of the published trackers share."""

import math
from typing import Any

from skyfollow.box import Box
from skyfollow.tracking.result import Result, State
from skyfollow.tracking.rule import Track


def check_ranges(rule: Any, **ranges: tuple[float, float]) -> None:
    """A range that starts at a whole number, not a float, takes only whole numbers."""
    for name, (least, most) in ranges.items():
        value, is_whole = getattr(rule, name), isinstance(least, int)
        if not isinstance(value, int if is_whole else int | float) or not least <= value <= most:
            span = f"from {least:g} to {most:g}" if math.isfinite(most) else f"of at least {least:g}"
            raise ValueError(f"the rule's {name} must be a {'whole ' * is_whole}number {span}, not {value!r}")


def eased(before: Box, seen: Box, rate: float) -> Box:
    """The seen box's centre, with a size that moves only `rate` of the way to it."""
    return Box.around(*seen.centre, before.w + rate * (seen.w - before.w), before.h + rate * (seen.h - before.h))


def moved_to(track: Track, box: Box, score: float, state: State) -> Result:
    """The result at `box`. Its velocity is the last step's, and nothing across a gap."""
    if not track.result.found or state is not State.TRACKING:
        return Result(box, score, state)
    x, y = ((new - old) / track.clock.elapsed for new, old in zip(box.centre, track.result.box.centre, strict=True))
    return Result(box, score, state, (x, y))
