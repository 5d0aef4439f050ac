"""Targets as users give them: boxes in Python, on the command line or in a file."""

import os
from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from skyfollow.box import Box
from skyfollow.jobs.follow import Mark
from skyfollow.media.tables import Record, parse_box, parse_number, read_lines, records
from skyfollow.media.times import clock_text
from skyfollow.tracking.inputs import MOST_TARGETS

BOX_COLUMNS = {
    "x": ("left",),
    "y": ("top",),
    "w": ("width",),
    "h": ("height",),
    "box": ("bbox",),
    "id": ("targetid", "trackid"),
    "start": ("frame", "startframe", "firstframe", "framenumber", "frameindex", "frameid", "from"),
    "time": ("starttime", "seconds", "timestamp"),
}


class Target(NamedTuple):
    """A box with a start of its own: a frame or `mm:ss`. A later target with the same id corrects the earlier."""

    box: Iterable[float] | str
    start: int | str | None = None
    id: int | None = None
    origin: str = ""  # the file and line, for messages


def as_targets(boxes: Any) -> list[Target]:
    """From one box, from several boxes or `Target`s, or from the path of a box file."""
    if isinstance(boxes, os.PathLike) or (isinstance(boxes, str) and Path(boxes).suffix[1:].isalpha()):
        return read_targets(Path(boxes))
    if not isinstance(boxes, Iterable):
        raise ValueError(f"give a box x, y, w, h, or a list of boxes, not {boxes!r}")
    items = [boxes] if isinstance(boxes, str | Target) else list(boxes)
    items = [items] if items and isinstance(items[0], Real) else items
    return [item if isinstance(item, Target) else Target(item) for item in items]


def read_targets(path: Path) -> list[Target]:
    lines = read_lines(path)
    table = records(lines, BOX_COLUMNS, Box._fields) or records(lines, BOX_COLUMNS, ["box"])
    if table:
        return [target_in(record) for record in table]
    if not lines or records(lines, BOX_COLUMNS, Box._fields) == []:
        raise ValueError(f"{path} holds no boxes")
    if odd := next((line for line in lines if len(line.cells) != 4), None):
        raise ValueError(f"{odd.place}: give four numbers a line, or a header that names the columns: frame,x,y,w,h")
    return [target_in(Record(line.place, dict(zip(Box._fields, line.cells, strict=True)))) for line in lines]


def target_in(record: Record) -> Target:
    cells = record.values
    try:
        box = parse_box(cells["box"]) if "box" in cells else Box(*(parse_number(cells[name]) for name in Box._fields))
        start = cells.get("start", cells.get("time"))
        if "start" not in cells and start and ":" not in start:
            start = clock_text(parse_number(start), decimals=4)
        number = parse_number(cells["id"]) if "id" in cells else None
        if number is not None and not number.is_integer():
            raise ValueError(f"an id must be a whole number, not {cells['id']}")
    except KeyError as error:
        raise ValueError(f"{record.place}: {error} is missing") from None
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{record.place}: {error}") from None
    return Target(box, start, None if number is None else int(number), record.place)


def as_marks(
    targets: Sequence[Target], start: int | str, locate: Callable[[int | str], int], check: Callable[[Any, int], Box]
) -> list[Mark]:
    """Targets without an id get the lowest free ones. `check` passes a box for a frame, or raises ValueError."""
    taken = {target.id for target in targets if target.id is not None}
    count = len(taken) + sum(target.id is None for target in targets)
    if count > MOST_TARGETS:
        raise ValueError(f"{count} targets are more than the limit of {MOST_TARGETS}")
    free = (number for number in range(1, count + 1) if number not in taken)
    marks: dict[tuple[int, int], Mark] = {}
    for box, place, number, origin in targets:
        try:
            frame, number = locate(start if place is None else place), next(free) if number is None else number
            if number < 1:
                raise ValueError(f"ids count from 1, so {number} is none")
            if (frame, number) in marks:
                raise ValueError(f"target {number} has two boxes in frame {frame}")
            marks[frame, number] = Mark(number, frame, check(parse_box(box) if isinstance(box, str) else box, frame))
        except ValueError as error:
            raise ValueError(f"{origin}: {error}" if origin else str(error)) from None
    return [marks[key] for key in sorted(marks)]
