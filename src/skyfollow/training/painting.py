"""What is done to the pixels of a training view: pasting, shadows, cover and a poor camera."""

import math

import cv2
import numpy as np

from skyfollow.runtime.crops import SOFT_SCALE, sharpened
from skyfollow.training.pictures import warp

Random = np.random.Generator
MOST_COARSENESS = 7


def distortion(random: Random, angle: float, stretch: float, mirror: bool) -> np.ndarray:
    """A 2×2 matrix that stretches and shears by about `stretch`, mirrors, then turns by `angle` radians."""
    cos, sin, wide = math.cos(angle), math.sin(angle), math.exp(random.normal(0, stretch))
    skew = np.array([[-wide if mirror else wide, random.normal(0, stretch / 2)], [0, 1 / wide]])
    return np.array([[cos, -sin], [sin, cos]]) @ skew


def placement(outline: np.ndarray, linear: np.ndarray, centre: np.ndarray, side: float) -> np.ndarray:
    """The affine matrix after which the outline's bounds have this centre and √(w·h) = `side`."""
    moved = outline @ linear.T
    low, high = moved.min(0), moved.max(0)
    scale = side / math.sqrt(max((high - low).prod(), 1))
    return np.column_stack([linear * scale, centre - (low + high) / 2 * scale])


def bounds(outline: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    moved = outline @ matrix[:, :2].T + matrix[:, 2]
    return np.concatenate([moved.min(0), moved.max(0)])


def covered(box: np.ndarray, by: np.ndarray) -> float:
    """The share of one box that lies in another; both are corners."""
    width, height = min(box[2], by[2]) - max(box[0], by[0]), min(box[3], by[3]) - max(box[1], by[1])
    return max(width, 0) * max(height, 0) / max((box[2] - box[0]) * (box[3] - box[1]), 1)


def bend(cutout: np.ndarray, random: Random, pixels: float) -> np.ndarray:
    """A smooth, non-rigid change, as limbs and turning bodies make."""
    height, width = cutout.shape[:2]
    flow = cv2.resize(random.normal(0, pixels, (4, 4, 2)).astype(np.float32), (width, height))
    x, y = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None]
    return cv2.remap(cutout, flow[..., 0] + x, flow[..., 1] + y, cv2.INTER_LINEAR)


def recolour(cutout: np.ndarray, random: Random, strength: float) -> np.ndarray:
    """The same shape in other colours: a look-alike that only its colour gives away."""
    mixing = np.eye(4, 5)
    mixing[:3, :3] = np.eye(3)[random.permutation(3)] * np.exp(random.normal(0, 0.25, 3) + random.normal(0, 0.35))
    if strength > 1:  # light for dark
        mixing[:3, :3], mixing[:3, 4] = -0.8 * mixing[:3, :3], 230
        return cv2.transform(cutout, mixing)
    return cv2.transform(cutout, np.eye(4, 5) + strength * (mixing - np.eye(4, 5)))


def blend(view: np.ndarray, layer: np.ndarray, alpha: np.ndarray) -> None:
    """Lay `layer` over `view` in place; `alpha` is float32, 0 to 1."""
    view[:] = cv2.blendLinear(np.ascontiguousarray(layer), np.ascontiguousarray(view), alpha, 1 - alpha)


def paste(
    view: np.ndarray, cutout: np.ndarray, matrix: np.ndarray, box: np.ndarray, gain: np.ndarray, opacity: float
) -> None:
    side = len(view)
    x0, y0, x1, y1 = (min(max(int(edge), 0), side) for edge in box + np.array([-2, -2, 3, 3]))
    if x1 > x0 and y1 > y0:
        layer = warp(cutout, matrix - [[0, 0, x0], [0, 0, y0]], (x1 - x0, y1 - y0), cv2.BORDER_CONSTANT)
        colours = cv2.transform(layer, np.column_stack([np.diag(gain), np.zeros(3)]))
        blend(view[y0:y1, x0:x1], colours, layer[..., 3] * np.float32(opacity / 255))


def cast_shadow(view: np.ndarray, cutout: np.ndarray, matrix: np.ndarray, box: np.ndarray, sun: np.ndarray) -> None:
    """`sun` is where the shadow of the object's top falls from its foot, in heights, then how dark it is."""
    flatten = np.array([[1, -sun[0]], [0, -sun[1]]])
    foot = np.array([0, box[3] - 0.08 * (box[3] - box[1])])
    onto_ground = np.column_stack([flatten @ matrix[:, :2], flatten @ (matrix[:, 2] - foot) + foot])
    shade = warp(np.ascontiguousarray(cutout[..., 3]), onto_ground, view.shape[1::-1], cv2.BORDER_CONSTANT)
    light = cv2.convertScaleAbs(cv2.blur(shade, (2, 2)), alpha=-sun[2], beta=255)
    cv2.multiply(view, cv2.merge([light] * 3), view, scale=1 / 255)


def cover_shape(side: int, box: np.ndarray, random: Random) -> np.ndarray:
    """Where something stands between the camera and the box: a pole, a bridge or roof, or foliage. Float32, 0 to 1."""
    shape = np.zeros((side, side), np.uint8)
    size = math.sqrt((box[2:] - box[:2]).prod())
    centre = (box[:2] + box[2:]) / 2 + random.normal(0, 0.35 * size, 2)
    if random.random() < 0.5:
        angle = random.uniform(0, math.pi)
        along = np.array([math.cos(angle), math.sin(angle)]) * size * random.uniform(1, 5)
        ends = (centre - along).astype(int).tolist(), (centre + along).astype(int).tolist()
        cv2.line(shape, *ends, (255,), max(int(size * math.exp(random.uniform(-2, 0.7))), 1))
    else:
        spread = size * random.uniform(0.15, 0.6)
        for spot in random.normal(centre, spread, (14, 2)):
            cv2.circle(shape, spot.astype(int).tolist(), int(spread * random.uniform(0.3, 1.2)), (255,), -1)
    return cv2.blur(shape, (3, 3)) * np.float32(1 / 255)


def degrade(view: np.ndarray, random: Random, coarseness: float, grey: bool) -> np.ndarray:
    """A far, shaken or compressed view in other light. `coarseness` is view pixels to a sensor pixel."""
    size = view.shape[1::-1]
    if random.random() < 0.12:
        view = cv2.blur(view, random.integers(1, 8, 2).tolist())
    coarseness = min(coarseness, MOST_COARSENESS)
    if coarseness > 1.1:
        view = cv2.resize(view, None, fx=1 / coarseness, fy=1 / coarseness, interpolation=cv2.INTER_AREA)
    if random.random() < 0.3:
        packed = cv2.imencode(".jpg", view, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(35, 90))])[1]
        view = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    if coarseness > SOFT_SCALE and random.random() < 0.7:
        view = sharpened(view, 2 * min(coarseness - SOFT_SCALE, 1))
    gain = np.exp(random.normal(0, 0.16) + random.normal(0, 0.025, 3))
    colours = np.full((3, 3), gain.mean() / 3) if grey else np.diag(gain)
    view = cv2.transform(view, colours)
    return cv2.resize(cv2.addWeighted(view, 1, view, 0, random.normal(0, 10)), size)
