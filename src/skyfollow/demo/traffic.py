"""The cars: how each one looks, and where it is at any time."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from skyfollow.demo.ground import BREADTH, BRIDGE, LANE, LENGTH, road_y

CAR = (46, 20)  # length and width, in the ground's units
SPRITE_SCALE = 3  # pixels a unit
SPEED = 130.0  # units a second: the target's mean
START = -640.0  # the target's x at time 0
_RED, _GLASS = (48, 46, 196), (58, 46, 38)
_OTHER_PAINTS = [(228, 228, 226), (160, 96, 44), (168, 166, 162), (52, 50, 50), (70, 190, 226), (104, 128, 70)]


@dataclass(frozen=True)
class Car:
    sprite: np.ndarray  # premultiplied BGRA, facing right, SPRITE_SCALE pixels a unit
    lane: float  # lanes from the middle of its road
    start: float  # units along its road at time 0
    speed: float  # units a second, on average; negative against the axis
    phase: float  # radians, of its speeding up and slowing down
    on_bridge: bool = False

    def pose(self, time: float) -> tuple[float, float, float]:
        """x, y and heading in radians."""
        along = self.start + self.speed * time + 24 * (math.sin(0.9 * time + self.phase) - math.sin(self.phase))
        across, turn = self.lane * LANE + 1.5 * math.sin(0.7 * time + 3 * self.phase), math.pi * (self.speed < 0)
        if self.on_bridge:
            return BRIDGE / 2 - across, along % BREADTH, turn + math.pi / 2
        return along, road_y(along) + across, turn + math.atan(road_y(along + 0.5) - road_y(along - 0.5))


def make_traffic(seed: int) -> list[Car]:
    """The target, then three look-alikes that drive with it, then the rest."""
    random = np.random.default_rng([seed, 1])
    cars = [
        Car(_paint_car(random, _RED, sunroof=True), 1.5, START, SPEED, 3.6),
        Car(_paint_car(random, (56, 58, 188)), 0.5, START - 95, SPEED + 24, 3.0),
        Car(_paint_car(random, (44, 40, 174), sunroof=True, rails=True), 1.5, START + 135, SPEED, 3.0),
        Car(_paint_car(random, (46, 62, 206), rails=True), 0.5, START - 235, SPEED + 24, 2.2),
    ]

    def add(lane: float, start: float, speed: float, on_bridge: bool = False) -> None:
        paint = (60, 48, 180) if random.random() < 0.15 else _OTHER_PAINTS[random.integers(len(_OTHER_PAINTS))]
        sprite = _paint_car(random, paint, sunroof=random.random() < 0.3, rails=random.random() < 0.3)
        cars.append(Car(sprite, lane, start + random.uniform(-25, 25), speed, random.uniform(0, 6), on_bridge))

    for ahead in (-480, -230, 390, 900):
        add(1.5, START + ahead, SPEED)
        add(0.5, START + ahead * 1.3 - 190, SPEED + 24)
    for lane, speed in ((-0.5, -150), (-1.5, -120)):
        for start in range(0, LENGTH, 400):
            add(lane, start + 170 * lane, speed)
    for lane in (-1.6, -0.6, 0.6, 1.6):
        for start in range(0, BREADTH, 600):
            add(lane, start + 230 * lane, math.copysign(170 - 30 * abs(lane), lane), on_bridge=True)
    return cars


def _paint_car(
    random: np.random.Generator, paint: tuple[int, int, int], sunroof: bool = False, rails: bool = False
) -> np.ndarray:
    fine, margin = 2 * SPRITE_SCALE, 2
    sprite = np.zeros(((CAR[1] + 2 * margin) * fine, (CAR[0] + 2 * margin) * fine, 4), np.uint8)
    body = np.array(paint) + random.normal(0, 3, 3)

    def panel(colour: np.ndarray | tuple[int, int, int], *outline: tuple[float, float]) -> None:
        """`outline` is the right half, from the car's middle; the left half mirrors it."""
        points = np.array([*outline, *((x, -y) for x, y in reversed(outline))]) * fine
        points += np.array(sprite.shape[1::-1]) / 2
        cv2.fillPoly(sprite, [points.astype(np.int32)], (*np.clip(colour, 0, 255).tolist(), 255))

    panel(body * 0.7, (6, 11.2), (8, 11.2))  # mirrors
    panel(body * 0.72, (-23, 6), (-21.5, 9), (-17, 10), (15, 10), (20.5, 8.6), (23, 4.5))
    panel((225, 238, 240), (19, 8.4), (21, 7.6), (22.4, 4.6))  # lamps
    panel((30, 30, 130), (-22.8, 6.5), (-21.4, 8.8), (-20, 8.8))
    panel(body, (-22.4, 4.5), (-20, 8), (-16, 9), (15, 9), (19, 7), (22.4, 3.8))
    panel(body * 1.06 + 8, (12.5, 5.5), (21, 3.2))  # bonnet
    panel(_GLASS, (-17.5, 4.5), (-16, 8), (8.5, 8.4), (11.5, 4.5))
    panel(body * 0.9, (-15.8, 8.2), (-11, 6.6), (-11, 5.4), (-15.8, 7.2))  # pillars
    panel(body * 0.9, (8.5, 8.4), (3.5, 6.6), (3.5, 5.6), (8.5, 7.6))
    panel((96, 78, 62), (4, 5.4), (8.5, 7.2), (10.8, 4.2))  # windscreen
    panel(_GLASS, (-17.2, 4.4), (-15.8, 7), (-11, 5.2))
    panel(body * 1.08 + 10, (-12, 4), (-11, 6.6), (3.5, 6.6), (4.6, 3.5))
    if rails:
        panel((196, 196, 196), (-10.5, 5.9), (2.5, 5.9))
        panel(body * 1.08 + 10, (-10.6, 4.9), (2.6, 4.9))
    if sunroof:
        panel(_GLASS, (-3, 3.8), (1.6, 3.8))
    return cv2.resize(sprite, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
