"""A project's results as files, through the writers of `skyfollow track`."""

import secrets
import tempfile
import threading
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skyfollow.jobs.follow import Step
from skyfollow.jobs.outputs import Outputs
from skyfollow.media.video import Video
from skyfollow.tracking.claims import joined
from skyfollow.tracking.result import Result, State
from skyfollow.web.project import Targets
from skyfollow.web.targets import Sample, Target, result_of, sample_of


class Format(NamedTuple):
    title: str
    purpose: str
    ending: str  # of the file's name
    option: str = "-o"  # that makes `skyfollow track` write it


FORMATS = {
    "csv": Format("CSV", "A row for each target in each frame", "tracks.csv"),
    "jsonl": Format("JSON Lines", "The same, with offset and velocity", "tracks.jsonl"),
    "mot": Format("MOT", "MOTChallenge text; found frames only", "mot.txt"),
    "cvat": Format("CVAT", "XML to import as video annotations", "cvat.xml"),
    "yolo": Format("YOLO data set", "Images and labels, in a zip", "yolo", "--yolo"),
    "video": Format("Annotated video", "H.264 with the boxes drawn in", "annotated.mp4", "--video"),
    "boxes": Format("Your boxes", "Only those you drew, for --boxes", "boxes.csv"),
}


def file_name(video: Video, format: str) -> str:
    return f"{video.paths[0].stem}-{FORMATS[format].ending}"


def names_by_number(targets: Targets) -> dict[int, str]:
    """Exports number the targets from 1 in the order of the list, as the command numbers its boxes."""
    return {number: target.name for number, target in enumerate(targets, 1) if target.name}


def samples_by_frame(target: Target, video: Video) -> dict[int, Sample]:
    """A mark counts before it is tracked. Where a person said that the target is not there, it is lost."""
    samples, rooms = {}, target.rooms(video.count)
    for step in (-1, 1):
        box = target.box
        for stretch in target.side(step):
            known = stretch.samples[: rooms[stretch]]
            if not known and stretch.frame not in samples:
                given = Result(stretch.box, 1.0, State.TRACKING) if stretch.box else Result(box, 0.0, State.LOST)
                known = [sample_of(given, video.size_at(stretch.frame))]
                known *= rooms[stretch] if stretch.kind == "gone" else 1
            samples.update({stretch.frame_at(offset): sample for offset, sample in enumerate(known) if sample})
            box = next((result_of(sample).box for sample in reversed(known) if sample), box)
    return samples


class Export:
    """Written in a thread, into a temporary folder. `path` is set once it is whole, or `failure` if it never is."""

    def __init__(self, video: Video, targets: Targets, format: str) -> None:
        if not targets:
            raise ValueError("there is nothing to export: drag a box around a target first")
        self.id = secrets.token_urlsafe(24)  # also what lets a browser download it
        self.progress = 0.0
        self.path: Path | None = None
        self.failure: str | None = None
        self._video, self._targets, self._format = video, targets, format
        self._folder = tempfile.TemporaryDirectory(prefix="skyfollow-export-", ignore_cleanup_errors=True)
        self._cancelled = False
        self._thread = threading.Thread(target=self._run, name="skyfollow-export", daemon=True)
        self._thread.start()

    @property
    def is_busy(self) -> bool:
        return self._thread.is_alive()

    def discard(self) -> None:
        self._cancelled = True
        self._thread.join()
        self._folder.cleanup()

    def _run(self) -> None:
        path = Path(self._folder.name, file_name(self._video, self._format))
        writers: dict[str, Callable[[Path], Path]] = {"boxes": self._write_boxes, "yolo": self._write_zipped}
        try:
            self.path = writers.get(self._format, self._write)(path)
        except (OSError, ValueError) as error:
            self.failure = f"The export failed: {error}"

    def _write(self, path: Path) -> Path:
        yolo, video = (path if self._format == name else None for name in ("yolo", "video"))
        outputs = Outputs(() if yolo or video else (path,), video, yolo, names=names_by_number(self._targets))
        with closing(outputs.written(self._steps(bool(yolo or video)), self._video.fps, self._video.count)) as steps:
            for _ in steps:
                if self._cancelled:
                    raise InterruptedError("it was cancelled")
        return path

    def _write_zipped(self, folder: Path) -> Path:
        path = folder.with_name(f"{self._write(folder).name}.zip")
        with zipfile.ZipFile(path, "w") as archive:
            for file in sorted(file for file in folder.rglob("*") if file.is_file()):
                archive.write(file, file.relative_to(folder))
                file.unlink()
        return path

    def _write_boxes(self, path: Path) -> Path:
        lines = ["id,frame,x,y,w,h"]
        for number, target in enumerate(self._targets, 1):
            lines += [",".join(map(str, (number, s.frame, *s.box))) for s in target.side(1) if s.box]
        path.write_text("\n".join(lines) + "\n", "utf-8")
        return path

    def _steps(self, with_pixels: bool) -> Iterator[Step]:
        columns = [samples_by_frame(target, self._video) for target in self._targets]
        indices = sorted(set().union(*columns))
        # A backward track gives way to a forward one, unless a person has corrected it.
        yields_before = {n: t.origin if len(t.side(-1)) == 1 else 0 for n, t in enumerate(self._targets, 1)}
        frames = self._video.frames(indices[0], indices[-1] + 1)
        for index, pixels in ((f.index, f.pixels) for f in frames) if with_pixels else ((i, None) for i in indices):
            samples = {number: column[index] for number, column in enumerate(columns, 1) if index in column}
            if pixels is None:  # the writers ask only for its size
                width, height = next(iter(samples.values()))[8:10]
                pixels = np.broadcast_to(np.uint8(0), (height, width, 3))
            self.progress = (index - indices[0]) / (indices[-1] + 1 - indices[0])
            results = {number: result_of(sample) for number, sample in samples.items()}
            backward = {number: results.pop(number) for number in samples if index < yields_before[number]}
            yield Step(index, float(self._video.times[index]), pixels, joined(results, backward), {})
