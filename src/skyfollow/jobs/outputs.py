"""The files that a job writes, and the guard on those that are there already."""

import os
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from skyfollow.jobs.follow import Step
from skyfollow.media.drawing import annotated
from skyfollow.media.track_files import Footage, format_of, open_writer
from skyfollow.media.track_files.lines import JsonWriter, LineWriter
from skyfollow.media.track_files.yolo import check_folder
from skyfollow.media.video_writer import VideoWriter


@dataclass(frozen=True)
class Outputs:
    tracks: tuple[Path, ...] = ()  # each in the format of its suffix; `-` is standard output
    video: Path | None = None  # an annotated MP4
    yolo: Path | None = None  # a data set's folder
    heatmap: bool = False  # draw the classification maps in the video
    label: str = "target"  # the class in CVAT and YOLO
    names: Mapping[int, str] = field(default_factory=dict)  # by id: a class in place of `label`, and a caption
    force: bool = False  # replace what is there

    @property
    def paths(self) -> list[Path]:
        return [path for path in (*self.tracks, self.video, self.yolo) if path and str(path) != "-"]

    def check(self, inputs: Iterable[Path] = ()) -> None:
        """Refuse, before any work, an output that cannot be written or would destroy something."""
        for path in self.tracks:
            format_of(path)
        if self.video and self.video.suffix.lower() != ".mp4":
            raise ValueError(f"the annotated video is an MP4, so {self.video} must end in .mp4")
        if self.heatmap and not self.video:
            raise ValueError("--heatmap draws in the annotated video: add --video out.mp4")
        for name in (self.label, *self.names.values()):
            if not name.strip() or not name.isprintable():
                raise ValueError(f"a label or name must be a line of text, not {name!r}")
        if len({os.path.normcase(path.resolve()) for path in self.paths}) < len(self.paths):
            raise ValueError("two outputs have the same path")
        sources = [source for source in inputs if source.exists()]
        for path in self.paths:
            if path.exists():
                self._check_replacing(path, sources)

    def _check_replacing(self, path: Path, sources: Sequence[Path]) -> None:
        is_folder, resolved = path.is_dir(), path.resolve()
        if any(path.samefile(source) or (is_folder and resolved in source.resolve().parents) for source in sources):
            raise ValueError(f"{path} {'holds' if is_folder else 'is'} an input of this job: choose another output")
        if is_folder != (path == self.yolo):
            raise ValueError(f"{path} is a {'folder, where a file' if is_folder else 'file, where a folder'} is needed")
        if is_folder:
            check_folder(path)
        if not self.force and (any(path.iterdir()) if is_folder else path.is_file()):
            raise FileExistsError(f"{path} exists: add --force to replace it")

    def written(
        self, steps: Iterable[Step], fps: float, count: int | None = None, goes_stale: Callable[[], bool] = bool
    ) -> Generator[Step, None, None]:
        """Pass the steps on once they are written. No file is touched before the first step has succeeded.

        While steps go stale, a pipe whose reader is behind gets no more lines.
        """
        with ExitStack() as files:
            writers = None
            for step in steps:
                if writers is None:
                    self._prepare()
                    footage = Footage((step.pixels.shape[1], step.pixels.shape[0]), count, self.label, self.names)
                    wanted = [(path, format_of(path)) for path in self.tracks]
                    wanted += [(self.yolo, "yolo")] if self.yolo else []
                    writers = [files.enter_context(open_writer(*output, footage)) for output in wanted]
                    video = files.enter_context(VideoWriter(self.video, fps)) if self.video else None
                rows = step.rows
                for writer in writers:
                    if isinstance(writer, JsonWriter) and goes_stale() and writer.is_unread:
                        continue
                    if isinstance(writer, JsonWriter) and not rows:
                        writer.write_idle(step.frame, step.time)
                    elif isinstance(writer, LineWriter) or not step.stalled:
                        writer.write(rows, step.pixels)
                if video and not step.stalled:
                    video.write(annotated(step.pixels, step.results, self.heatmap, self.names), step.time)
                yield step

    def _prepare(self) -> None:
        """One output that cannot be written must not cost the old content of another."""
        for path in self.paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not os.access(path if path.exists() else path.parent, os.W_OK):
                raise PermissionError(f"{path} cannot be written: permission denied")
