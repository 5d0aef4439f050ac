"""How long a frame takes, and where the time goes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np

from skyfollow.box import Box
from skyfollow.demo.probe import ProbedModel
from skyfollow.demo.scene import Scene
from skyfollow.media.video import Video
from skyfollow.tracking.loop import Loop


@dataclass(frozen=True)
class Timings:
    """Milliseconds, one value for each frame after the first."""

    total: np.ndarray
    crop: np.ndarray  # cutting the search crops from the frame, and batching them
    network: np.ndarray  # the search graph
    identity: np.ndarray  # describing candidates: their identities and templates
    states: np.ndarray  # of the results

    @property
    def rest(self) -> np.ndarray:
        """Camera motion, peaks, the choice among candidates, and memory."""
        return self.total - self.crop - self.network - self.identity


class Clip(NamedTuple):
    frames: Iterable[tuple[float, np.ndarray]]  # seconds and pixels
    box: Box  # the target in the first frame


def scene_clip(count: int) -> Clip:
    scene = Scene((1280, 720), count)
    return Clip(((index / scene.fps, pixels) for index, pixels in enumerate(scene)), scene.first_box)


def video_clip(source: Path, box: Box, start: int | str, count: int) -> Clip:
    video = Video(source, threads=1)
    first = video.locate(start)
    return Clip(((time, pixels) for _, time, pixels in video.frames(first, first + count)), box)


def time_frames(model: ProbedModel, clip: Clip) -> Timings:
    """Making or decoding the frames is not counted."""
    loop, track, rows, states = Loop(model), None, [], []
    for time, pixels in clip.frames:
        if track is None:
            track = loop.start(pixels, clip.box, time)
            model.take_calls()
            continue
        start = perf_counter()
        (track,) = loop.advance([track], pixels, time)
        total, calls = perf_counter() - start, model.take_calls()
        searches = [call for call in calls if call.name == "search"]
        network = sum(graph.seconds for call in searches for graph in call.inside)
        identity = sum(call.seconds for call in calls if call.name != "search")
        rows.append((total, sum(call.seconds for call in searches) - network, network, identity))
        states.append(str(track.result.state))
    if not rows:
        raise ValueError("timing needs at least two frames")
    totals, crops, networks, identities = 1000 * np.array(rows).T
    return Timings(totals, crops, networks, identities, np.array(states))
