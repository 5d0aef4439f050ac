"""A tracker's boxes on disk, as the benchmarks' toolkits write and read them: 1-based x, y, w, h."""

import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skyfollow.evaluation.benchmark import Benchmark, Sequence, refuse_incomplete
from skyfollow.media.tables import read_numbers

ORIGIN = np.array([1.0, 1.0, 0.0, 0.0])
PREFIXES = ("", "uav_", "uav123_")  # PyTracking and its forks put one before UAV123's names


class Run(NamedTuple):
    """One tracker on one sequence."""

    boxes: np.ndarray  # [N,4], 0-based
    seconds: np.ndarray | None = None  # [N]; the first is the start
    confidence: np.ndarray | None = None  # [N]


def read_boxes(path: Path) -> np.ndarray:
    rows = read_numbers(path)
    if rows.shape[1] != 4:
        raise ValueError(f"{path} has {rows.shape[1]} columns where x, y, w, h are expected")
    return rows - ORIGIN


def read_results(folder: Path, benchmark: Benchmark) -> list[Run]:
    """A run for each of the benchmark's sequences."""
    if not folder.is_dir():
        raise FileNotFoundError(f"no results folder {folder}")
    runs, problems = [], []
    for sequence in benchmark.sequences:
        try:
            run, count = _read_run(folder, sequence.name), len(sequence.truth)
            # LaSOT shortened a sequence after results were published, and its toolkit drops the spare rows.
            is_spare = len(run.boxes) > count and benchmark.name == "lasot"
            if len(run.boxes) != count and not is_spare and not sequence.is_withheld:
                raise ValueError(f"{len(run.boxes)} boxes for {count} frames")
            runs.append(Run(run.boxes[:count], *(part if part is None else part[:count] for part in run[1:])))
        except (OSError, ValueError) as error:
            problems.append((sequence.name, error))
    refuse_incomplete(f"{folder} lacks usable results for", problems)
    return runs


def _read_run(folder: Path, name: str) -> Run:
    for place, stem in [(folder, prefix + name) for prefix in PREFIXES] + [(folder / name, name)]:
        for path in (place / f"{stem}.txt", place / f"{stem}_001.txt", place / f"{stem}_{folder.name}.txt"):
            if path.is_file():
                boxes = read_boxes(path)
                seconds = _column(len(boxes), place / f"{stem}_time.txt", place / "times" / f"{stem}_time.txt")
                return Run(boxes, seconds, _column(len(boxes), _confidence_file(folder, stem)))
    for path in (folder / f"{name}_{folder.name}.mat", folder / f"{name}.mat"):
        if path.is_file():
            return _read_matlab(path)
    raise FileNotFoundError(f"no {name}.txt or {name}_{folder.name}.mat")


def _column(count: int, *places: Path) -> np.ndarray | None:
    for path in filter(Path.is_file, places):
        values = read_numbers(path)[:, 0]
        if len(values) != count:
            raise ValueError(f"{path} has {len(values)} rows for {count} boxes")
        return values
    return None


def _read_matlab(path: Path) -> Run:
    from scipy.io import loadmat

    try:
        fields = loadmat(path, simplify_cells=True)["results"]
        kind, boxes = str(fields.get("type", "rect")), np.array(fields["res"], float, ndmin=2)
        fps = float(fields.get("fps", 0))
    except Exception:  # SciPy has no one error for a damaged file
        raise ValueError(f"{path} is not a one-pass result in MATLAB's format 7 or older") from None
    if kind != "rect" or boxes.shape[1:] != (4,):
        raise ValueError(f"{path} holds results of type {kind} and shape {boxes.shape}, not rows of x, y, w, h")
    return Run(boxes - ORIGIN, np.full(len(boxes), 1 / fps) if fps > 0 else None)


def _confidence_file(folder: Path, name: str) -> Path:
    return folder / "confidence" / f"{name}_confidence.txt"


def run_files(folder: Path, benchmark: Benchmark, name: str) -> tuple[Path, Path, Path]:
    """Where each part of a Run is written."""
    if benchmark.name == "got10k":
        return folder / name / f"{name}_001.txt", folder / name / f"{name}_time.txt", _confidence_file(folder, name)
    return folder / f"{name}.txt", folder / "times" / f"{name}_time.txt", _confidence_file(folder, name)


def write_run(folder: Path, benchmark: Benchmark, name: str, run: Run) -> None:
    parts = (run.boxes + ORIGIN, "%.3f"), (run.seconds, "%.8f"), (run.confidence, "%.6g")
    for path, (values, style) in zip(run_files(folder, benchmark, name), parts, strict=True):
        if values is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            np.savetxt(path, values, style, ",")


def write_submission(folder: Path, benchmark: Benchmark, path: Path) -> None:
    """The zip that a test split's server takes: boxes, and for GOT-10k times too."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for sequence in benchmark.sequences:
            for file in run_files(folder, benchmark, sequence.name)[: 2 if benchmark.name == "got10k" else 1]:
                archive.write(file, file.relative_to(folder))


def write_matlab(folder: Path, sequence: Sequence, run: Run) -> None:
    """`<sequence>_<tracker>.mat`, for the toolkits that descend from OTB's. The folder's name is the tracker's."""
    from scipy.io import savemat

    first = float(sequence.span.first if sequence.span else 1)
    fields = {"res": run.boxes + ORIGIN, "type": "rect", "len": float(len(run.boxes))}
    fields |= {"annoBegin": first, "startFrame": first, "fps": frames_a_second([run]) or 0.0}
    folder.mkdir(parents=True, exist_ok=True)
    savemat(folder / f"{sequence.name}_{folder.name}.mat", {"results": np.array([[fields]], object)})


def frames_a_second(runs: list[Run]) -> float | None:
    """Updates over the time that they took; None unless every run was timed."""
    timed = [run.seconds[1:] for run in runs if run.seconds is not None]
    seconds = np.concatenate(timed) if len(timed) == len(runs) else np.empty(0)
    seconds = seconds[np.isfinite(seconds) & (seconds > 0)]
    return float(1 / seconds.mean()) if seconds.size else None
