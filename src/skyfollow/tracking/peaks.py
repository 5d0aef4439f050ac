"""From a map of scores to a few distinct boxes."""

import cv2
import numpy as np

from skyfollow.runtime.model import Response
from skyfollow.tracking.rule import Sighting

_NEIGHBOURS = np.ones((3, 3), np.uint8)
BLANK = 0.5  # grey levels: a crop that varies less shows nothing, whatever the network makes of it
SAME_PEAK = 0.5  # IoU


def peaks(response: Response, least: float, most: int) -> list[Sighting]:
    """Up to `most` local maxima that score at least `least`, best first."""
    if cv2.meanStdDev(response.pixels[::3])[1].max() < BLANK:
        return []
    scores = response.scores[..., 0]
    rows, columns = np.nonzero(scores >= np.maximum(cv2.dilate(scores, _NEIGHBOURS), least))
    ranked = zip(scores[rows, columns].tolist(), response.boxes[rows, columns, 0].tolist(), strict=True)
    found: list[Sighting] = []
    for score, corners in sorted(ranked, reverse=True):
        box = response.crop.to_frame(*corners)
        if box.w > 0 and box.h > 0 and all(box.iou(other.box) < SAME_PEAK for other in found):
            found.append(Sighting(box, score, response))
            if len(found) == most:
                break
    return found
