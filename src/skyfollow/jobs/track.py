"""`skyfollow.track`: any source and any boxes, as rows."""

import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from skyfollow.jobs.follow import Step
from skyfollow.jobs.marks import as_targets
from skyfollow.jobs.recording import Recording
from skyfollow.live.addresses import is_live
from skyfollow.live.follower import LiveFollower
from skyfollow.live.source import LiveSource
from skyfollow.media.track_files import Row
from skyfollow.media.video import Video
from skyfollow.tracking.tracker import Tracker


def track(
    source: Any,
    boxes: Any,
    *,
    start: int | str = 0,
    end: int | str | None = None,
    backward: bool = False,
    model: str | Path = "default",
    device: str = "cpu",
    threads: int = 1,
    fps: float | None = None,
    drop: bool | None = None,
) -> Iterator[Row]:
    """A row for each target in each frame, as `skyfollow track` writes them.

    `source` is a video file, an image folder or a list of those; or, live, a stream's address, a camera's number or
    any iterable of BGR frames. `boxes` is one x, y, w, h, a list of boxes or of `jobs.marks.Target`s, or a box file.
    `start` and `end` are frames or `mm:ss`, and both are tracked. `fps` is the rate of images, and `drop=False` makes
    a live source wait for the tracker. A recording that is cut short or damaged gives a warning at the end.
    """
    targets, loop = as_targets(boxes), Tracker(model, device, threads).loop
    if not is_live(source):
        video = Video(source, fps)
        return _rows(Recording(loop, video, targets, start, end, backward).steps(), lambda: video.problems)
    if backward or not targets:
        raise ValueError("a live source cannot be tracked backward" if backward else "give a box to follow")
    return _rows(LiveFollower(loop, LiveSource(source, fps, drop), targets, start, end).steps(), list)


def _rows(steps: Generator[Step, None, None], problems: Callable[[], list[str]]) -> Iterator[Row]:
    with closing(steps):
        for step in steps:
            yield from step.rows
    for problem in problems():
        warnings.warn(problem, stacklevel=2)
