"""How the picture moved from one frame to the next, by phase correlation of thumbnails."""

import cv2
import numpy as np

THUMBNAIL = (128, 72)  # width, height
LEAST_PEAK = 0.09  # of the correlation; two unrelated pictures stay under it
_TAPER = np.sqrt(cv2.createHanningWindow(THUMBNAIL, cv2.CV_32F))


def spectrum(thumbnail: np.ndarray) -> np.ndarray:
    """The phases of a BGR thumbnail, as OpenCV holds complex numbers."""
    grey = cv2.cvtColor(thumbnail, cv2.COLOR_BGR2GRAY)
    waves = cv2.dft((grey - np.float32(cv2.mean(grey)[0])) * _TAPER, flags=cv2.DFT_COMPLEX_OUTPUT).view(np.complex64)
    waves *= 1 / (np.abs(waves) + np.float32(1))
    return waves.view(np.float32)


def shift(before: np.ndarray, after: np.ndarray, size: tuple[int, int]) -> tuple[float, float] | None:
    """How many pixels a picture of this size moved between two spectra, or None where they have nothing in common."""
    product = cv2.mulSpectrums(after, before, 0, conjB=True)
    correlation = cv2.idft(product, flags=cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE)
    (width, height), (_, peak, _, (x, y)) = THUMBNAIL, cv2.minMaxLoc(correlation)
    if peak < LEAST_PEAK:
        return None
    across = x + _beside(correlation.item(y, x - 1), peak, correlation.item(y, (x + 1) % width))
    down = y + _beside(correlation.item(y - 1, x), peak, correlation.item((y + 1) % height, x))
    return ((across / width + 0.5) % 1 - 0.5) * size[0], ((down / height + 0.5) % 1 - 0.5) * size[1]


def _beside(before: float, peak: float, after: float) -> float:
    """The sub-pixel place of a sinc-shaped peak (Foroosh et al., 2002)."""
    higher = max(before, after, 0.0)
    return higher / (higher + peak) * (1 if after > before else -1)
