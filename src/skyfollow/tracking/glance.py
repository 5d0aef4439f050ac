"""Following a steady target through one frame by its pixels, for a fraction of what the network costs."""

import cv2
import numpy as np

from skyfollow.box import Box
from skyfollow.runtime.crops import CropRule, cut
from skyfollow.tracking.frame import Frame
from skyfollow.tracking.rule import Sighting

INNER = 0.8  # the share of the box's sides that is compared: its rim is mostly ground
MOST_SHIFT = 0.25  # target sizes from where it was expected
LEAST_CONTRAST = 2.0  # grey levels


def glance(last: Sighting, frame: Frame, expected: Box, rule: CropRule, most_change: float) -> Sighting | None:
    """The last sighting, carried to where its pixels are now. `most_change` is a share of their contrast."""
    (x, y), before, old = last.box.centre, last.response.pixels, last.response.crop
    step_x, step_y = round(expected.centre[0] - x), round(expected.centre[1] - y)
    crop = old._replace(x=old.x + step_x, y=old.y + step_y)
    pixels, (left, top, right, bottom) = cut(frame.pixels, crop, None, rule.sharpen), old.corners(last.box)
    u, v = (left + right - 1) / 2, (top + bottom - 1) / 2
    window = max(int(INNER * (right - left)), 5), max(int(INNER * (bottom - top)), 5)
    ends, found, change = cv2.calcOpticalFlowPyrLK(
        before, pixels, np.array([[u, v]], np.float32), None, winSize=window, maxLevel=0, criteria=(3, 10, 0.05)
    )
    if not found.item():
        return None
    row, column = max(int(v - window[1] / 2), 0), max(int(u - window[0] / 2), 0)
    contrast = sum(cv2.meanStdDev(before[row : row + window[1], column : column + window[0]])[1].flat) / 3
    if contrast < LEAST_CONTRAST or change.item() > most_change * contrast:
        return None
    new_u, new_v = ends[0].tolist()
    box = last.box.moved(step_x + (new_u - u) / crop.scale, step_y + (new_v - v) / crop.scale)
    if box.distance(expected) > MOST_SHIFT * box.side:
        return None
    return Sighting(box, last.match, last.response._replace(crop=crop, pixels=pixels))


def for_glancing(sighting: Sighting) -> Sighting:
    """Only what `glance` needs of it, since tracks are kept by the thousand."""
    return Sighting(sighting.box, sighting.match, sighting.response._replace(extras={}))
