"""A drone's view of a red car that drives among look-alikes and under a bridge."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from skyfollow.box import Box
from skyfollow.demo.ground import BRIDGE, BRIDGE_SHADOW, LENGTH, SUN, paint_ground, road_y
from skyfollow.demo.traffic import CAR, SPEED, SPRITE_SCALE, START, Car, make_traffic

LEAST_VISIBLE = 0.25  # the share of a car that must show for it to have a box


class Scene:
    """Frames are drawn on request, in any order, and frame i is the same however long the scene is.

    Vehicle 0 is the target and vehicles 1 to 3 are its look-alikes. All four are in plain view for the first 100
    frames (at 480×270 and above). The target is hidden in frames 143 to 187, and again about every 554 frames.
    """

    fps = 30

    def __init__(self, size: tuple[int, int] = (960, 540), frames: int = 300, seed: int = 0) -> None:
        self.size, self._frames = size, frames
        self._ground, self._cars = paint_ground(seed), make_traffic(seed)
        self._zoom = max(1.1 * size[0] / 960, 1.1 * size[1] / 540, 0.65)  # small frames show less, not tiny cars

    def __len__(self) -> int:
        return self._frames

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.frame, range(len(self)))

    @property
    def first_box(self) -> Box:
        """The target in frame 0."""
        return _bounds(self._camera(0) @ self._place(self._cars[0], 0), *CAR)

    def frame(self, index: int) -> np.ndarray:
        """BGR pixels."""
        camera = self._camera(index)
        frame = cv2.warpAffine(
            self._ground, (_shift(-0.5, -0.5) @ camera @ _shift(0.5, 0.5))[:2], self.size, borderMode=cv2.BORDER_WRAP
        )
        for car in self._cars:
            _draw(frame, car, camera, self._place(car, index))
        return frame

    def truth(self, index: int, vehicle: int = 0) -> Box | None:
        """The vehicle's box, with any part under the bridge; None while it is hidden or out of view."""
        car = self._cars[vehicle]
        place = self._place(car, index)
        box = _bounds(self._camera(index) @ place, *CAR)
        shown = box.shared_area(Box(0, 0, *self.size)) / (box.w * box.h)
        if not car.on_bridge:
            shown *= float(_in_the_open(place[0, 2] + np.linspace(-0.5, 0.5, 47) * CAR[0]).mean())
        return box if shown >= LEAST_VISIBLE else None

    def _focus(self, index: int) -> float:
        """The x that the camera looks at, within one repeat of the ground: it follows the target loosely."""
        time = index / self.fps
        return (START - 30 + SPEED * time + 45 * math.sin(0.55 * time)) % LENGTH

    def _camera(self, index: int) -> np.ndarray:
        """From the ground to the frame."""
        if not 0 <= index < len(self):
            raise IndexError(f"the scene has no frame {index}: it has {len(self)}")
        time, x = index / self.fps, self._focus(index)
        y = road_y(x) + 15 + 28 * math.sin(0.8 * time) + 1.2 * math.sin(7.3 * time)
        yaw = -0.1 + 0.14 * math.sin(0.45 * time + 2.5) + 0.002 * math.sin(5.1 * time)
        zoom = self._zoom * (1 + 0.1 * math.sin(0.5 * time))
        return _shift(self.size[0] / 2, self.size[1] / 2) @ _turn(yaw, zoom) @ _shift(-x, -y)

    def _place(self, car: Car, index: int) -> np.ndarray:
        """From the car to the repeat of the ground that is nearest to the camera."""
        x, y, heading = car.pose(index / self.fps)
        return _shift(x - LENGTH * round((x - self._focus(index)) / LENGTH), y) @ _turn(heading)


def _shift(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def _turn(angle: float, scale: float = 1) -> np.ndarray:
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def _bounds(to_frame: np.ndarray, length: float, width: float) -> Box:
    return Box.around(*to_frame[:2, 2].tolist(), *(np.abs(to_frame[:2, :2]) @ (length, width)).tolist())


def _in_the_open(x: np.ndarray) -> np.ndarray:
    """0 under the bridge and 1 elsewhere, with a soft edge."""
    return np.clip(np.abs((x - BRIDGE / 2 + LENGTH / 2) % LENGTH - LENGTH / 2) - BRIDGE / 2, 0, 1)


def _draw(frame: np.ndarray, car: Car, camera: np.ndarray, place: np.ndarray) -> None:
    area = _bounds(camera @ place, CAR[0] + 20, CAR[1] + 20)
    left, top = max(int(area.x), 0), max(int(area.y), 0)
    part = frame[top : max(int(area.y + area.h), 0), left : max(int(area.x + area.w), 0)]
    if not part.size:
        return
    height, width = part.shape[:2]
    to_part = _shift(-left - 0.5, -top - 0.5) @ camera
    middle = (np.array(car.sprite.shape[1::-1]) - 1) / 2
    to_ground = place @ _turn(0, 1 / SPRITE_SCALE) @ _shift(*-middle)
    shrink = SPRITE_SCALE / math.hypot(*camera[0, :2])
    sprite = cv2.GaussianBlur(car.sprite, (0, 0), 0.35 * shrink)  # against aliasing
    body = cv2.warpAffine(sprite, (to_part @ to_ground)[:2], (width, height))
    shadow = cv2.warpAffine(sprite[..., 3], (to_part @ _shift(SUN[0] / 2, SUN[1] / 2) @ to_ground)[:2], (width, height))
    showing = cv2.cvtColor(cv2.multiply(255 - shadow // 2, 255 - body[..., 3], scale=1 / 255), cv2.COLOR_GRAY2BGR)
    behind, paint = cv2.multiply(part, showing, scale=1 / 255), cv2.cvtColor(body, cv2.COLOR_BGRA2BGR)
    if car.on_bridge or (place[0, 2] + 2 * CAR[0]) % LENGTH > BRIDGE + 4 * CAR[0]:
        part[:] = cv2.add(behind, paint)
        return
    a, b, c = np.linalg.inv(to_part)[0]
    x = (a * np.arange(width) + b * np.arange(height)[:, None] + c)[..., None]
    drawn = behind + paint * np.where(x % LENGTH < BRIDGE + BRIDGE_SHADOW, 0.6, 1.0)
    part[:] = np.clip(part + (drawn - part) * _in_the_open(x) + 0.5, 0, 255)
