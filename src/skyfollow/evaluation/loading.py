"""Read a benchmark's annotations, and refuse one that is not all there."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from skyfollow.evaluation.benchmark import Benchmark, Sequence, refuse_incomplete
from skyfollow.evaluation.catalogue import recording_of
from skyfollow.evaluation.layouts import LAYOUTS, Entry, first_folder
from skyfollow.evaluation.metrics import is_box
from skyfollow.evaluation.result_files import read_boxes
from skyfollow.media.tables import read_numbers

LASOT_TEST_SIZE = 280


def load_benchmark(name: str, root: str | Path, only: Iterable[str] = ()) -> Benchmark:
    """`only` holds patterns such as `car*`; without any, every sequence of the benchmark is needed."""
    name, root, only = name.lower(), Path(root).expanduser().resolve(), list(only)
    if name not in LAYOUTS:
        raise ValueError(f"unknown benchmark {name!r}: choose from {', '.join(LAYOUTS)}")
    if not root.is_dir():
        raise FileNotFoundError(f"no folder {root}")
    layout, notes = LAYOUTS[name], []
    root = first_folder(root, *layout.unpacks_to)
    title = layout.title.format(root.name)
    entries = list(layout.entries(root))
    if not any(entry.truth.exists() for entry in entries):
        example = f": expected files such as {entries[0].truth}" if entries else ""
        raise FileNotFoundError(f"{root} holds no annotations in the {name} layout{example}")
    if name == "lasot" and len(entries) != LASOT_TEST_SIZE:
        notes.append(f"These are {len(entries)} sequences, and LaSOT's test set has {LASOT_TEST_SIZE}.")
    for pattern in only:
        if not any(fnmatchcase(entry.name, pattern) for entry in entries):
            raise ValueError(f"no sequence of {title} matches {pattern!r}")
    chosen = [entry for entry in entries if not only or any(fnmatchcase(entry.name, pattern) for pattern in only)]
    if len(chosen) < len(entries):
        notes.append(f"Only {len(chosen)} of the {len(entries)} sequences: these are not the benchmark's scores.")
        title += " (part)"

    sequences, problems = [], []
    for entry in chosen:
        try:
            sequences.append(_read(entry, name))
        except (OSError, ValueError) as error:
            problems.append((entry.name, error))
    refuse_incomplete(f"{title} lacks usable annotations for", problems)
    unlabelled = [sequence.name for sequence in sequences if sequence.attributes is None]
    if layout.attributes and unlabelled:
        which = "any sequence" if len(unlabelled) == len(sequences) else ", ".join(unlabelled)
        notes.append(f"No scores by attribute: there is no attribute file for {which}.")
    attributes = () if unlabelled else layout.attributes
    return Benchmark(name, title, tuple(sequences), attributes, layout.protocol, tuple(notes))


def _read(entry: Entry, benchmark: str) -> Sequence:
    truth = read_boxes(entry.truth)
    if not is_box(truth[:1]).any():
        raise ValueError(f"{entry.truth} does not start with a box")
    if len(partial := np.flatnonzero(np.isnan(truth).sum(1) % 4)):
        raise ValueError(f"row {partial[0] + 1} of {entry.truth} is neither four numbers nor all NaN")
    if entry.span and len(truth) != (count := entry.span.last - entry.span.first + 1):
        raise ValueError(f"{entry.truth} has {len(truth)} rows for {count} frames")
    marks = [_flags(path, len(truth)) for path in entry.hidden_where_set]
    marks += [~_flags(path, len(truth)) for path in entry.hidden_where_zero]
    hidden = np.r_[False, np.any(marks, 0)[1:]] if marks else None
    attributes, labels = entry.attributes, LAYOUTS[benchmark].attributes
    if isinstance(attributes, Path):
        attributes = frozenset(np.array(labels)[_flags(attributes, len(labels))]) if attributes.exists() else None
    size = _resolution(entry.meta) if entry.meta else None
    recording = recording_of(benchmark, entry.name)
    return Sequence(entry.name, recording, entry.source, truth, entry.span, hidden, attributes, size, entry.is_withheld)


def _flags(path: Path, count: int) -> np.ndarray:
    values = read_numbers(path).ravel()
    if len(values) != count:
        raise ValueError(f"{path} has {len(values)} values where {count} are expected")
    return values > 0


def _resolution(path: Path) -> tuple[int, int]:
    if not (found := re.search(rb"resolution: *\((\d+), *(\d+)\)", path.read_bytes())):
        raise ValueError(f"{path} states no resolution")
    return int(found[1]), int(found[2])
