"""The demonstration: film the scene, track the film as any recording is tracked, and score the result."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from skyfollow.box import Box
from skyfollow.demo.scene import Scene
from skyfollow.evaluation.metrics import score
from skyfollow.jobs.marks import Target
from skyfollow.jobs.outputs import Outputs
from skyfollow.jobs.recording import Recording
from skyfollow.media.track_files import Row
from skyfollow.media.video import Video
from skyfollow.media.video_writer import VideoWriter
from skyfollow.tracking.loop import Loop

# Each run replaces these, so no name is one that a user's own files are likely to have.
FILM, TRACKED, TRACKS = "demo-scene.mp4", "demo-tracked.mp4", "demo-tracks.csv"
ON_TARGET = 0.5  # IoU


def film(scene: Scene, path: Path, on_frame: Callable[[], None] = lambda: None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with VideoWriter(path, scene.fps) as video:
        for pixels in scene:
            video.write(pixels)
            on_frame()


def track_film(loop: Loop, folder: Path, box: Box, on_frame: Callable[[], None]) -> list[Row]:
    video, outputs = Video(folder / FILM), Outputs((folder / TRACKS,), folder / TRACKED, force=True)
    outputs.check()
    with closing(Recording(loop, video, [Target(box)]).steps(on_frame)) as steps:
        return [row for step in outputs.written(steps, video.fps, video.count) for row in step.rows]


def verdict(scene: Scene, rows: Sequence[Row]) -> Iterable[str]:
    """Sentences on how the rows, one for each frame, compare with the scene's truth."""
    truth = [scene.truth(row.frame) for row in rows]
    curves = score([row.box for row in rows], [box or (np.nan,) * 4 for box in truth])
    yield f"Against the scene's truth: success {curves.auc:.1f}, precision {curves.precision:.1f} (of 100)."
    on_target = [bool(box and row.found and row.box.iou(box) > ON_TARGET) for row, box in zip(rows, truth, strict=True)]
    if hidden := [index for index, box in enumerate(truth) if box is None]:
        admitted = sum(not rows[index].found for index in hidden)
        yield f"The bridge hid the car for {len(hidden)} frames, and the tracker said so in {admitted}."
        out = hidden[-1] + 1
        again = f"found in frame {on_target.index(True, out)}" if any(on_target[out:]) else "not found again"
        yield f"The car came out in frame {out} and was {again}."
    yield f"In the last frame the tracker is {'on' if on_target[-1] else 'not on'} the right car."
