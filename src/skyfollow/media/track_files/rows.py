"""One target in one frame, and a tracks file read back."""

from pathlib import Path
from typing import NamedTuple

from skyfollow.box import Box
from skyfollow.media.tables import parse_number, read_lines, records
from skyfollow.tracking.result import Result, State

COLUMNS = ("frame", "time", "id", "x", "y", "w", "h", "score", "state")


class Row(NamedTuple):
    frame: int  # from 0
    time: float  # seconds
    id: int  # from 1
    box: Box
    score: float
    state: State
    velocity: tuple[float, float] = (0.0, 0.0)  # pixels a second, rightward and downward
    offset: tuple[float, float] = (0.0, 0.0)  # of the box's centre from the picture's: ±1 at the right and bottom edges

    @classmethod
    def of(cls, frame: int, time: float, id: int, result: Result, size: tuple[int, int]) -> "Row":
        """`size` is the picture's width and height."""
        x, y = result.box.centre
        offset = 2 * x / size[0] - 1, 2 * y / size[1] - 1
        return cls(frame, time, id, result.box, result.score, result.state, result.velocity, offset)

    @property
    def found(self) -> bool:
        return self.state is State.TRACKING


def read_rows(path: str | Path) -> list[Row]:
    """The rows of a tracks CSV. Only frame, x, y, w and h must be there."""
    table = records(read_lines(Path(path)), dict.fromkeys(COLUMNS, ()), ("frame", *Box._fields))
    if table is None:
        raise ValueError(f"{path} is not a tracks file: it needs the header {','.join(COLUMNS)}")
    rows = []
    for place, cells in table:
        values = {"time": "0", "id": "1", "score": "1", "state": "tracking", **cells}
        try:
            frame, time, number, x, y, w, h, score = (parse_number(values[name]) for name in COLUMNS[:-1])
            rows.append(Row(int(frame), time, int(number), Box(x, y, w, h), score, State(values["state"].lower())))
        except KeyError as error:
            raise ValueError(f"{place}: {error} is empty") from None
        except (ValueError, OverflowError) as error:
            raise ValueError(f"{place}: {error}") from None
    return rows
