"""Results as supervision's detections, for its annotators, zones and sinks."""

from collections.abc import Iterable, Mapping

import numpy as np
from supervision import Detections

from skyfollow.tracking.result import Result


def to_detections(results: Result | Iterable[Result] | Mapping[int, Result]) -> Detections:
    """The targets of one frame that were found. Tracker ids are a mapping's keys, or else count from 1."""
    if isinstance(results, Result):
        results = [results]
    numbered = results.items() if isinstance(results, Mapping) else enumerate(results, 1)
    found = {number: result for number, result in numbered if result.found}
    corners = np.array([result.box for result in found.values()], np.float32).reshape(-1, 4)
    corners[:, 2:] += corners[:, :2]
    return Detections(
        xyxy=corners,
        confidence=np.array([result.score for result in found.values()], np.float32),
        class_id=np.zeros(len(found), int),  # annotators choose colours by class, and refuse detections without one
        tracker_id=np.array(list(found), int),
    )
