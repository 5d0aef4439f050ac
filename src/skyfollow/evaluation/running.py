"""Run trackers over a benchmark, keeping each finished sequence so that a later call goes on from there."""

import json
import time
from collections.abc import Callable, Container
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from skyfollow.evaluation.benchmark import Benchmark, Sequence, refuse_incomplete
from skyfollow.evaluation.contenders import Contender
from skyfollow.evaluation.result_files import Run, run_files, write_run
from skyfollow.parallel import Workers

STAMPS, STAMP_FORMAT = ".stamps", 1  # a sequence's stamp is written last, and says what its results came from


def run_missing(
    contenders: list[Contender],
    benchmark: Benchmark,
    folder: Path,
    workers: Workers,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    """Fill `folder/<name>` for each contender. `progress` hears of the sequences done, those of earlier calls too."""
    stamps = {}
    for contender in contenders:
        own, identity = folder / contender.name, contender.identity()
        if any(own.glob("*")) and not (own / STAMPS).is_dir():
            raise FileExistsError(f"{own} holds files that skyfollow did not write: choose another name or folder")
        for sequence in benchmark.sequences:
            path, stamp = own / STAMPS / f"{sequence.name}.json", _stamp(identity, sequence)
            files = path, *run_files(own, benchmark, sequence.name)
            if not all(file.exists() for file in files) or path.read_bytes() != stamp:
                stamps[contender.name, sequence.name] = path, stamp
    longest_first = sorted(benchmark.sequences, key=lambda sequence: -len(sequence.truth))
    jobs = [
        (each, sequence) for sequence in longest_first for each in contenders if (each.name, sequence.name) in stamps
    ]
    check_frames(benchmark, {sequence for _, sequence in jobs})

    total, problems = len(contenders) * len(benchmark.sequences), []
    progress(done := total - len(jobs), total)
    for (contender, sequence), run in workers.map(_run, jobs):
        if isinstance(run, Exception):
            reason = run if isinstance(run, ValueError | OSError) else repr(run)
            problems.append((f"{sequence.name} with {contender.name}", reason))
        else:
            path, stamp = stamps[contender.name, sequence.name]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            write_run(folder / contender.name, benchmark, sequence.name, run)
            path.write_bytes(stamp)
        progress(done := done + 1, total)
    refuse_incomplete("tracking failed on", sorted(problems, key=lambda problem: problem[0]))


def _stamp(identity: dict[str, Any], sequence: Sequence) -> bytes:
    source = sequence.source
    given = [str(source), source.stat().st_size if source.is_file() else 0, len(sequence.truth), *sequence.truth[0]]
    return json.dumps({"format": STAMP_FORMAT, "tracker": identity, "sequence": given}).encode()


def check_frames(benchmark: Benchmark, needed: Container[Sequence]) -> None:
    """Fail now on what would fail after hours."""
    problems = []
    for sequence in filter(needed.__contains__, benchmark.sequences):
        try:
            sequence.open()
        except (OSError, ValueError) as error:
            problems.append((sequence.name, error))
    refuse_incomplete(f"{benchmark.title} lacks the frames of", problems)


def _run(job: tuple[Contender, Sequence]) -> Run:
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        return run_sequence(job[0].make(), job[1])
    finally:
        cv2.setNumThreads(threads)


def run_sequence(tracker: Any, sequence: Sequence) -> Run:
    """One pass from the first true box. Times leave out decoding."""
    rows, start = [], tuple(sequence.truth[0].tolist())
    for number, frame in enumerate(sequence.frames()):
        began = time.perf_counter()
        try:
            answer = tracker.update(frame) if number else tracker.init(frame, start)
        except Exception as error:
            raise ValueError(f"frame {number} raised {error!r}") from error
        seconds = time.perf_counter() - began
        rows.append([*(_understood(answer) if number else [*start, 1.0]), seconds])
    table = np.array(rows)
    return Run(table[:, :4], table[:, 5], table[:, 4])


def _understood(answer: Any) -> list[float]:
    """x, y, w, h and confidence, from any of the answers that trackers commonly give."""
    try:
        box, confidence = getattr(answer, "box", answer), getattr(answer, "score", 1.0)
        if box is not None and len(box) == 2:  # (box, confidence), or OpenCV's (found, box)
            box, confidence = box[::-1] if np.isscalar(box[0]) else box
        x, y, w, h = [np.nan] * 4 if box is None else map(float, box)
        return [x, y, w, h, 0.0 if box is None else float(confidence)]
    except (TypeError, ValueError):
        raise ValueError(f"update returned {answer!r:.80}, not a box, (box, confidence) or None") from None
