"""A table of jobs: a row for each target, with the recording that it is in."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from skyfollow.box import Box
from skyfollow.jobs.marks import BOX_COLUMNS
from skyfollow.live.addresses import is_url
from skyfollow.media.tables import Record, read_lines, records

MOST_ROWS = 1_000_000
_COLUMNS = {
    **BOX_COLUMNS,
    "source": ("video", "file", "path", "filename", "videofile", "videopath"),
    "end": ("endframe", "lastframe", "to"),
    "name": ("job", "output"),
}


class Job(NamedTuple):
    name: str  # of its outputs, without a suffix
    sources: tuple[Path, ...]
    rows: list[Record]  # read when the job runs, so that a bad one fails only this job


def read_jobs(path: Path) -> list[Job]:
    """Rows with the same source and name are one job. Paths start from the table's folder."""
    lines = read_lines(path)
    table = records(lines, _COLUMNS, ("source", *Box._fields)) or records(lines, _COLUMNS, ("source", "box"))
    if not table:
        raise ValueError(f"{path} holds no jobs: it needs the header source,x,y,w,h and a row for each target")
    if len(table) > MOST_ROWS:
        raise ValueError(f"{path} has {len(table)} rows; the limit is {MOST_ROWS}")
    groups: dict[tuple[str, tuple[Path, ...]], list[Record]] = {}
    for record in table:
        groups.setdefault((_given_name(record), _sources(record, path.parent)), []).append(record)
    stems = Counter((name or sources[0].stem).casefold() for name, sources in groups)
    jobs: dict[str, Job] = {}
    for (name, sources), rows in groups.items():
        first = sources[0]  # every card of a drone has its own DJI_0001.MP4
        name = name or (first.stem if stems[first.stem.casefold()] == 1 else f"{first.parent.name}_{first.stem}")
        if name.casefold() in jobs:
            other = jobs[name.casefold()].rows[0].place
            raise ValueError(f"{rows[0].place}: its outputs would be called {name}, as those of {other}; give a name")
        jobs[name.casefold()] = Job(name, sources, rows)
    return list(jobs.values())


def _given_name(record: Record) -> str:
    name = record.values.get("name", "")
    if re.search(r'^\.|[/\\:*?"<>|\x00-\x1f]', name):
        raise ValueError(f"{record.place}: the name {name!r} cannot be a file's name")
    return name


def _sources(record: Record, folder: Path) -> tuple[Path, ...]:
    parts = [part.strip().replace("\\", "/") for part in record.values.get("source", "").split("|")]
    if not all(parts) or any(map(is_url, parts)):
        raise ValueError(f"{record.place}: the source must be a video file or an image folder")
    return tuple((folder / Path(part).expanduser()).resolve() for part in parts)
