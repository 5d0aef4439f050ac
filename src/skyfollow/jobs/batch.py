"""Many recordings, each in a worker of its own, resumed where an earlier run stopped."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2

from skyfollow.jobs.job_file import Job, read_jobs
from skyfollow.jobs.marks import target_in
from skyfollow.jobs.outputs import Outputs
from skyfollow.jobs.recording import Recording
from skyfollow.jobs.summary import Summary
from skyfollow.media.image_folder import image_files
from skyfollow.media.track_files import SUFFIXES
from skyfollow.media.track_files.writer import write_whole
from skyfollow.media.video import Video
from skyfollow.parallel import Workers
from skyfollow.runtime.model_file import locate, shipped_names
from skyfollow.tracking.tracker import Tracker

RECEIPT_FORMAT = 1
STATE_FOLDER = ".batch"


@dataclass(frozen=True)
class BatchSettings:
    formats: tuple[str, ...] = ("csv",)  # keys of track_files.FORMATS
    video: bool = False  # an annotated MP4 for each job
    backward: bool = False
    fps: float | None = None  # of image folders
    label: str = "target"
    model: str = "default"
    device: str = "cpu"
    force: bool = False  # replace outputs that come from other settings, or from elsewhere


class Outcome(NamedTuple):
    name: str
    status: str  # done, skipped or failed
    message: str


class Batch:
    def __init__(self, table: Path, folder: Path, settings: BatchSettings) -> None:
        if unknown := set(settings.formats) - SUFFIXES.keys():
            raise ValueError(f"unknown format {min(unknown)!r}: choose from {', '.join(SUFFIXES)}")
        self.jobs, self._folder, self._settings = read_jobs(table), folder.resolve(), settings
        model = locate(settings.model).resolve()
        self._model = settings.model if settings.model in shipped_names() else str(model)  # as any worker finds it
        self._model_hash = hashlib.sha256(model.read_bytes()).hexdigest()
        sources = [table.resolve(), model, *(source for job in self.jobs for source in job.sources)]
        self._inputs = {path for source in sources for path in (source, *source.parents)}

    def run(self, workers: Workers) -> Iterator[Outcome]:
        """Each job's outcome as it is known. Outputs appear under their names only once they are whole."""
        (self._folder / STATE_FOLDER).mkdir(parents=True, exist_ok=True)
        orders = []
        for job in self.jobs:
            try:
                if order := self._order(job):
                    orders.append(order)
                else:
                    yield Outcome(job.name, "skipped", "done before")
            except (ValueError, OSError) as error:
                yield Outcome(job.name, "failed", _told(error))
        for order, answer in workers.map(partial(_work, self._settings, self._model, self._folder), orders):
            yield Outcome(
                order[0].name, *(("failed", _told(answer)) if isinstance(answer, Exception) else ("done", answer))
            )

    def _order(self, job: Job) -> tuple[Job, dict] | None:
        """The job with the receipt that finishing it earns; None where a receipt vouches for all its outputs."""
        settings, path = self._settings, _receipt_path(self._folder, job)
        recipe = {
            "sources": [[source.name, *_extent(source)] for source in job.sources],
            "rows": [{**row.values, "source": ""} for row in job.rows],
            "settings": [self._model_hash, settings.backward, settings.fps, settings.label],
        }
        old = json.loads(path.read_bytes()) if path.is_file() else {}
        made = set(old["outputs"]) if old.get("format") == RECEIPT_FORMAT and old["recipe"] == recipe else set()
        outputs = _outputs(self._folder, job, settings, force=True)
        for output in outputs.paths:
            if output.resolve() in self._inputs:
                raise ValueError(f"{output} is an input of this batch: choose another folder or name")
            if output.exists() and output.name not in made and not settings.force:
                raise FileExistsError(
                    f"{output} exists, and is not from this job as it is now: add --force to replace it"
                )
        outputs.check()
        if all(output.name in made and output.exists() for output in outputs.paths):
            return None
        names = sorted(made | {output.name for output in outputs.paths})
        return job, {"format": RECEIPT_FORMAT, "recipe": recipe, "outputs": names}


def _work(settings: BatchSettings, model: str, folder: Path, order: tuple[Job, dict]) -> str:
    job, receipt = order
    cv2.setNumThreads(1)  # the other cores have jobs of their own
    targets, ends = [target_in(row) for row in job.rows], {row.values["end"] for row in job.rows if "end" in row.values}
    if len(ends) > 1:
        raise ValueError(f"{job.rows[-1].place}: the rows of one job have different ends; give each job its own name")
    video, summary = Video(job.sources, settings.fps, threads=1), Summary()
    loop = Tracker(model, settings.device).loop
    recording = Recording(loop, video, targets, 0, next(iter(ends), None), settings.backward)
    unfinished = folder / STATE_FOLDER / f"{job.name}.unfinished"
    shutil.rmtree(unfinished, ignore_errors=True)
    drafts = _outputs(unfinished, job, settings)
    with closing(recording.steps()) as steps:
        for step in drafts.written(steps, video.fps, video.count):
            summary.add(step)
    finals, receipt_path = _outputs(folder, job, settings).paths, _receipt_path(folder, job)
    for final in finals:  # in this order, a kill at any point leaves no old output beside the new receipt
        if final.is_dir():
            final.replace(unfinished / "replaced")
        final.unlink(missing_ok=True)
    write_whole(receipt_path, [json.dumps(receipt).encode()])
    for draft, final in zip(drafts.paths, finals, strict=True):
        draft.replace(final)
    shutil.rmtree(unfinished)
    return "; ".join([str(summary), *video.problems])


def _outputs(folder: Path, job: Job, settings: BatchSettings, force: bool = False) -> Outputs:
    tracks = tuple(folder / f"{job.name}{SUFFIXES[name]}" for name in dict.fromkeys(settings.formats) if name != "yolo")
    video = folder / f"{job.name}.tracked.mp4" if settings.video else None
    yolo = folder / f"{job.name}.yolo" if "yolo" in settings.formats else None
    return Outputs(tracks, video, yolo, label=settings.label, force=force)


def _receipt_path(folder: Path, job: Job) -> Path:
    return folder / STATE_FOLDER / f"{job.name}.json"


def _extent(source: Path) -> tuple[int, int]:
    """How many files and bytes a source has. Dates are left out, since copying changes them."""
    files = image_files(source) if source.is_dir() else [source]
    return len(files), sum(file.stat().st_size for file in files)


def _told(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join((str(error) if isinstance(error, ValueError | OSError) else repr(error)).split())
