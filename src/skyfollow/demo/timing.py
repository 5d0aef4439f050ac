"""How long a frame takes, and where the time goes."""

from collections.abc import Iterable
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from skyfollow.demo.probe import ProbedModel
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


def time_frames(model: ProbedModel, frames: Iterable[tuple[float, np.ndarray]], box: Iterable[float]) -> Timings:
    """Track `box` through pairs of time and pixels. Making or decoding the frames is not counted."""
    loop, track, rows, states = Loop(model), None, [], []
    for time, pixels in frames:
        if track is None:
            track = loop.start(pixels, box, time)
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
