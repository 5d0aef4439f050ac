"""Small tables as people, spreadsheets and other systems save them: box, job, track and truth files."""

import csv
import io
import json
import re
from collections.abc import Collection, Mapping
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skyfollow.box import Box

MOST_BYTES = 256 * 2**20
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+(?:[eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class Line(NamedTuple):
    place: str  # the file and line, for messages
    cells: list[str]


class Record(NamedTuple):
    place: str
    values: dict[str, str]  # by column; empty cells are left out


def read_lines(path: Path, keep_empty: bool = False) -> list[Line]:
    """The cells of each line, parted by tabs, semicolons, commas or spaces. Lines that start with # are left out.

    Empty lines are too, unless `keep_empty`, which keeps those between the first and last line that hold something.
    """
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MOST_BYTES >> 20} MiB for a table")
    content = path.read_bytes()
    try:
        text = io.StringIO(content.decode(json.detect_encoding(content)), newline=None).read()
        delimiter = _delimiter(text)
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t")
        lines = [Line(f"{path}, line {reader.line_num}", _trimmed(cells)) for cells in reader]
    except (UnicodeDecodeError, csv.Error):
        raise ValueError(f"{path} is not a table in UTF-8 text: save it as CSV UTF-8") from None
    lines = [line for line in lines if not (line.cells and re.match(r"#(\s|$)|sep=", line.cells[0]))]
    filled = [number for number, line in enumerate(lines) if line.cells]
    return lines[filled[0] : filled[-1] + 1] if keep_empty and filled else [lines[number] for number in filled]


def _delimiter(text: str) -> str:
    """The first of tab, semicolon and comma that stands outside quotes on at least half of the first lines."""
    lines = [line.strip(" ") for line in re.sub(r'"[^"]*"', "q", text[:65536]).splitlines()[:200]]
    lines = [line for line in lines if line.strip() and not line.startswith("# ")]
    lines = [line for line in lines if re.search(r"[\t;,]", line.strip())] or lines
    return next((mark for mark in "\t;," if 2 * sum(mark in line.strip() for line in lines) > len(lines)), " ")


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def records(lines: list[Line], columns: Mapping[str, Collection[str]], needed: Collection[str]) -> list[Record] | None:
    """The lines below the first that names all `needed` columns; None where no line does.

    `columns` gives each column's other names. Case, spaces and a unit in brackets do not count in a name.
    """
    known = {alias: name for name, aliases in columns.items() for alias in (name, *aliases)}
    for number, header in enumerate(lines[:20]):
        names = [known.get(re.sub(r"[(\[].*|[\W_]", "", cell.casefold())) for cell in header.cells]
        if set(needed) <= set(names):
            if twice := next((name for name in names if name and names.count(name) > 1), None):
                raise ValueError(f"{header.place}: two columns give {twice}")
            return [_record(line, names) for line in lines[number + 1 :] if line.cells != header.cells]
    return None


def _record(line: Line, names: list[str | None]) -> Record:
    if len(line.cells) > len(names):
        raise ValueError(f"{line.place}: {len(line.cells)} cells under {len(names)} headings; quote a cell with commas")
    return Record(line.place, {name: cell for name, cell in zip(names, line.cells, strict=False) if name and cell})


def read_numbers(path: Path) -> np.ndarray:
    """A table of numbers as [rows, columns], below any title or header. NaN stays; a short row is filled with it."""
    lines = read_lines(path)
    lines = list(dropwhile(lambda line: not re.match(r"[-+.]?\d|nan$", line.cells[0], re.IGNORECASE), lines))
    table = np.full((len(lines), max((len(line.cells) for line in lines), default=0)), np.nan)
    for row, line in zip(table, lines, strict=True):
        try:
            row[: len(line.cells)] = [parse_number(cell) for cell in line.cells]
        except ValueError as error:
            raise ValueError(f"{line.place}: {error}") from None
    return table


def parse_number(text: str) -> float:
    """A number with a decimal point or a decimal comma. NaN passes."""
    if "," in text and _THOUSANDS.fullmatch(text):
        raise ValueError(f"{text!r} may mean {text.replace(',', '')} or {text.replace(',', '.')}: write one of those")
    try:
        return float(
            text.replace(",", ".") if "," in text and _DECIMAL_COMMA.fullmatch(text) else text.replace("−", "-")
        )
    except ValueError:
        raise ValueError(f"{text!r} is not a number") from None


def parse_box(text: str) -> Box:
    """x, y, w and h, parted by commas, spaces or semicolons, with or without brackets around them."""
    bare = text.strip().strip("()[]").strip()
    for separator in (r"\s*[,;]\s*|\s+", r"\s*;\s*|\s+"):  # the second leaves decimal commas whole
        parts = re.split(separator, bare)
        if len(parts) == 4:
            try:
                return Box(*map(parse_number, parts))
            except ValueError as error:
                raise ValueError(f"in the box {text!r}, {error}") from None
    raise ValueError(f"a box must be four numbers x,y,w,h, not {text!r}")
