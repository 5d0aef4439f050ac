"""How the ground moved in the picture, from thumbnails.

Phase correlation finds a pan of any size. Optical flow then refines it to an affine map, since a drone also turns,
climbs and looks at a slant, which moves each part of the picture differently.
"""

import cv2
import numpy as np

from skyfollow.box import Box

THUMBNAIL = (128, 72)  # width, height
LEAST_PEAK = 0.11  # of the correlation; two unrelated pictures stay under it
LEAST_POINTS = 12  # that must agree on the affine map

_TAPER = np.sqrt(cv2.createHanningWindow(THUMBNAIL, cv2.CV_32F))
# The finest detail of a thumbnail is mostly aliasing, so it gets little weight.
_LOW_PASS = np.exp(-2 * np.pi**2 * np.add.outer(*(np.fft.fftfreq(side) ** 2 for side in THUMBNAIL[::-1])))
_WEIGHT = np.sqrt(_LOW_PASS / _LOW_PASS.mean()).astype(np.float32)[..., None]
_POINTS = np.mgrid[10:128:15, 8:72:14].reshape(2, -1).T.astype(np.float32, order="C")


class View:
    """A BGR thumbnail, made ready for comparing.

    `without` is a part to paint over, in fractions of the picture: on plain ground the target would set the motion.
    """

    def __init__(self, picture: np.ndarray, without: Box | None = None) -> None:
        self.grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
        if without is not None and without.w * without.h < 0.25:
            x, y, w, h = without.scaled(*THUMBNAIL)
            part = self.grey[max(int(y) - 1, 0) : int(y + h) + 3, max(int(x) - 1, 0) : int(x + w) + 3]
            corners = part[np.ix_([0, -1], [0, -1])]
            part[:] = cv2.resize(corners, part.shape[::-1])
        tapered = (self.grey - np.float32(cv2.mean(self.grey)[0])) * _TAPER
        waves = cv2.dft(tapered, flags=cv2.DFT_COMPLEX_OUTPUT).view(np.complex64)
        self.phases = (waves * (_WEIGHT / (np.abs(waves) + np.float32(1)))).view(np.float32)


def shift(before: View, after: View, size: tuple[int, int], at: tuple[float, float]) -> tuple[float, float] | None:
    """How many pixels the ground `at` a point of the earlier frame moved, or None where the two share nothing."""
    product = cv2.mulSpectrums(after.phases, before.phases, 0, conjB=True)
    _, peak, _, place = cv2.minMaxLoc(cv2.idft(product, flags=cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE))
    if peak < LEAST_PEAK:
        return None
    sides, scale = np.array(THUMBNAIL), np.divide(size, THUMBNAIL)
    moved = (place + sides // 2) % sides - sides // 2
    guess, flags = _POINTS + moved.astype(np.float32), cv2.OPTFLOW_USE_INITIAL_FLOW
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        before.grey, after.grey, _POINTS, guess, winSize=(11, 11), maxLevel=1, criteria=(3, 8, 0.03), flags=flags
    )
    kept = found[:, 0] > 0
    if kept.sum() >= LEAST_POINTS:
        affine, agreeing = cv2.estimateAffine2D(
            _POINTS[kept], ends[kept], ransacReprojThreshold=0.6, maxIters=40, refineIters=1
        )
        if affine is not None and agreeing.sum() >= LEAST_POINTS:
            point = at / scale - 0.5
            moved = affine[:, :2] @ point + affine[:, 2] - point
    x, y = (moved * scale).tolist()
    return x, y
