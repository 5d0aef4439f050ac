"""A benchmark in memory: its sequences, their truth, and where their frames are."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import numpy as np

from skyfollow.evaluation.catalogue import Span
from skyfollow.evaluation.metrics import Protocol
from skyfollow.media.image_folder import ImageFolder, image_files
from skyfollow.media.times import DEFAULT_FPS
from skyfollow.media.video_file import VideoFile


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

    def open(self) -> VideoFile | ImageFolder:
        """The sequence's frames, once they are known to be those that the truth describes."""
        if not self.source.exists():
            raise FileNotFoundError(f"no frames at {self.source}")
        # Not a Video: its thread would decode while a tracker is being timed.
        is_folder = self.source.is_dir()
        frames = ImageFolder(self.source, self._images(), DEFAULT_FPS) if is_folder else VideoFile(self.source, 1)
        if len(frames.times) != len(self.truth) and not self.is_withheld:
            raise ValueError(f"{self.source} has {len(frames.times)} frames for {len(self.truth)} rows of truth")
        return frames

    def _images(self) -> list[Path]:
        files = image_files(self.source)
        if self.span is None:
            return files
        by_name, names = (
            {file.stem: file for file in files},
            map("{:06}".format, range(self.span.first, self.span.last + 1)),
        )
        try:
            return [by_name[name] for name in names]
        except KeyError as error:
            raise FileNotFoundError(f"no image {error.args[0]}.jpg in {self.source}") from None

    def frames(self, indices: Iterable[int] | None = None) -> Iterator[np.ndarray]:
        """All of them, or those with these indices."""
        source = self.open()
        for start, stop in [(0, len(source.times))] if indices is None else ((n, n + 1) for n in indices):
            for wanted, found in zip_longest(range(start, stop), source.pictures(start, stop)):
                if found is None or found[0] != wanted:
                    raise ValueError(f"frame {wanted} of {self.name} does not decode")
                yield found[1]()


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
