"""From a map of scores to a few distinct boxes."""

import cv2

from skyfollow.runtime.model import Response
from skyfollow.tracking.rule import Sighting

BLANK = 0.5  # grey levels: a crop that varies less shows nothing, whatever the network makes of it
SAME_PEAK = 0.5  # IoU


def peaks(response: Response, least: float, most: int) -> list[Sighting]:
    """Up to `most` local maxima that score at least `least`, best first."""
    if max(cv2.meanStdDev(response.pixels[::3])[1].flat) < BLANK:
        return []
    # Few cells pass, and on a cold cache each NumPy call costs more than all of this.
    scores, width = response.scores.ravel().tolist(), response.scores.shape[1]
    ranked = sorted([(score, index) for index, score in enumerate(scores) if score >= least], reverse=True)
    found: list[Sighting] = []
    outdone: set[int] = set()  # cells beside a better one, numbered on a grid that is one column wider
    for score, index in ranked:
        row, column = divmod(index, width)
        cell = index + row
        is_peak = cell not in outdone
        outdone.update(
            (cell - 1, cell + 1), range(cell - width - 2, cell - width + 1), range(cell + width, cell + width + 3)
        )
        if not is_peak:
            continue
        box = response.crop.to_frame(*response.boxes[row, column, 0].tolist())
        if box.w > 0 and box.h > 0 and all(box.iou(other.box) < SAME_PEAK for other in found):
            found.append(Sighting(box, score, response))
            if len(found) == most:
                break
    return found
