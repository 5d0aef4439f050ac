"""A benchmark in memory: its sequences, their truth, and where their frames are."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import numpy as np

from skyfollow.evaluation.catalogue import Span
from skyfollow.evaluation.metrics import Protocol
from skyfollow.media.image_folder import image_files
from skyfollow.media.video import Video


@dataclass(frozen=True, eq=False)
class Sequence:
    name: str
    recording: str  # shared by the sequences that are cut from one recording
    source: Path  # a video or a folder of images; it need not exist for results to be scored
    truth: np.ndarray  # [N,4], 0-based, NaN where absent; only the first row if `is_withheld`
    span: Span | None = None  # the part of the folder, where it is not all of it
    hidden: np.ndarray | None = None  # [N]: frames whose box is marked as not visible
    attributes: frozenset[str] | None = None
    size: tuple[int, int] | None = None  # width and height, where the annotations state them
    is_withheld: bool = False  # a test split, which only its server can score

    @property
    def visible_truth(self) -> np.ndarray:
        return self.truth if self.hidden is None else np.where(self.hidden[:, None], np.nan, self.truth)

    def open(self) -> Video:
        """The source, once it is known to hold the frames that the truth describes."""
        if not self.source.exists():
            raise FileNotFoundError(f"no frames at {self.source}")
        if self.span:
            names = [path.stem for path in image_files(self.source)]
            for index in range(self.span.last):
                if names[index : index + 1] != [f"{index + 1:06}"]:
                    raise FileNotFoundError(f"image {index + 1:06}.jpg is missing or out of place in {self.source}")
        video = Video(self.source, threads=1)
        if not (self.span or self.is_withheld) and video.count != len(self.truth):
            raise ValueError(f"{self.source} has {video.count} frames for {len(self.truth)} rows of truth")
        return video

    def frames(self) -> Iterator[np.ndarray]:
        video = self.open()
        wanted = range(self.span.first - 1, self.span.last) if self.span else range(video.count)
        for index, frame in zip_longest(wanted, video.frames(wanted.start, wanted.stop)):
            if frame is None or frame.index != index:
                raise ValueError(f"frame {index} of {self.source} does not decode")
            yield frame.pixels

    def pick(self, indices: Iterable[int]) -> list[np.ndarray]:
        video, first = self.open(), self.span.first - 1 if self.span else 0
        return [video.frame(first + index).pixels for index in indices]


@dataclass(frozen=True)
class Benchmark:
    name: str  # as the command takes it
    title: str
    sequences: tuple[Sequence, ...]
    attributes: tuple[str, ...] = ()
    protocol: Protocol = Protocol.OFFICIAL  # its own toolkit's
    notes: tuple[str, ...] = ()  # what a reader of its scores must know

    @property
    def is_withheld(self) -> bool:
        return all(sequence.is_withheld for sequence in self.sequences)


def refuse_incomplete(what: str, problems: Iterable[tuple[str, object]]) -> None:
    """Raise one error that names every sequence with a problem, and explains the first few."""
    reasons = dict(problems)
    if not reasons:
        return
    told = [f"{name} ({_reason(reason)})" for name, reason in list(reasons.items())[:3]]
    count = "1 sequence" if len(reasons) == 1 else f"{len(reasons)} sequences"
    raise ValueError(f"{what} {count}: {', '.join(told + list(reasons)[3:])}")


def _reason(problem: object) -> str:
    if isinstance(problem, OSError) and problem.filename:
        return f"{problem.filename}: {problem.strerror}"
    return str(problem)
