"""The landscape: fields, farms, trees, a main road and a bridge over it. It repeats both ways. A unit is 10 cm."""

from functools import lru_cache
from itertools import pairwise

import cv2
import numpy as np

LENGTH, BREADTH = 2400, 1200  # of one repeat; x runs along the main road
BRIDGE = 200  # the deck covers x from 0 to here
BRIDGE_SHADOW = 18  # beyond the deck
LANE = 34
SUN = (5, 6)  # where the shadow of a car falls
_VERGE = 2 * LANE + 30
_CROPS = [(74, 138, 104), (96, 176, 196), (58, 116, 78), (88, 118, 146), (84, 156, 140), (124, 184, 198)]
_ROOFS = [(70, 92, 168), (112, 106, 104), (84, 116, 184), (186, 184, 178)]
_ASPHALT, _CONCRETE, _PAINT, _HEDGE = (92, 88, 86), (178, 184, 186), (222, 226, 226), (52, 98, 66)


def road_y(x: float) -> float:
    """The middle of the main road."""
    return BREADTH / 2 + 80 * float(np.sin(2 * np.pi * (x - BRIDGE / 2) / LENGTH + 1.2))


@lru_cache(maxsize=2)
def paint_ground(seed: int) -> np.ndarray:
    random = np.random.default_rng(seed)
    ground = np.empty((BREADTH, LENGTH, 3), np.uint8)
    trees = _paint_fields(ground, random)
    _paint_road(ground)
    for x in range(BRIDGE + 150, LENGTH - 150, 310):
        side = int(random.choice([-1, 1]))
        _paint_farm(ground, random, x + int(random.integers(-40, 40)), side)
        trees += [(x + 155 + random.normal(0, 30), road_y(x) + side * random.uniform(130, 260)) for _ in range(9)]
    for along, across in trees:
        if BRIDGE + 30 < along < LENGTH - 40 and abs(across - road_y(along)) > _VERGE + 18:
            _paint_tree(ground, random, int(along), int(across))
    _paint_bridge(ground)
    for cell, depth in ((150, 4), (24, 2.5), (5, 2.5), (2, 3.5)):
        noise = np.clip(random.normal(128, depth, (BREADTH // cell, LENGTH // cell)), 0, 255).astype(np.uint8)
        grain = cv2.cvtColor(cv2.resize(noise, (LENGTH, BREADTH)), cv2.COLOR_GRAY2BGR)
        cv2.addWeighted(ground, 1, grain, 1, -128, dst=ground)
    return ground


def _shade(colour: tuple[int, ...], factor: float) -> tuple[float, ...]:
    return tuple(factor * channel for channel in colour)


def _darken(ground: np.ndarray, left: int, top: int, width: int, height: int) -> None:
    part = ground[max(top, 0) : top + height, max(left, 0) : left + width]
    part[:] = part * (0.66, 0.6, 0.56)


def _paint_fields(ground: np.ndarray, random: np.random.Generator) -> list[tuple[float, float]]:
    """Returns places for trees, along the hedges."""
    trees: list[tuple[float, float]] = []
    for top, bottom in pairwise([0, 330, 600, 880, BREADTH]):
        edges = [0, *(np.arange(400, LENGTH, 350) + random.integers(-90, 90, 6)).tolist(), LENGTH]
        for (left, right), kind in zip(pairwise(edges), np.resize(random.permutation(len(_CROPS)), 7), strict=True):
            field, gap, slant = ground[top:bottom, left:right], random.integers(7, 13), int(random.integers(-30, 30))
            field[:] = _CROPS[kind]
            for at in range(-60, field.shape[1] + 60, gap):
                ends = [(at, 0), (at + slant, 400)] if kind % 2 else [(0, at), (600, at + slant)]
                cv2.line(field, ends[0], ends[1], _shade(_CROPS[kind], random.uniform(0.84, 0.95)), 2, cv2.LINE_AA)
            cv2.rectangle(ground, (left, top), (right, bottom), _HEDGE, 7)
            trees += [(left + random.normal(0, 4), y) for y in random.uniform(top, bottom, random.integers(2, 12))]
            trees += [(x, top + random.normal(0, 4)) for x in random.uniform(left, right, random.integers(0, 10))]
    return trees


def _paint_road(ground: np.ndarray) -> None:
    middle = np.array([(x, road_y(x)) for x in range(0, LENGTH + 1, 10)])

    def stripe(offset: float, colour: tuple[int, ...], width: int, dashed: bool = False) -> None:
        points = np.rint((middle + np.array([0, offset])) * 16).astype(np.int32)
        parts = [points[first : first + 4] for first in range(0, len(points), 8)] if dashed else [points]
        cv2.polylines(ground, parts, False, colour, width, cv2.LINE_AA, shift=4)

    stripe(0, (72, 130, 102), 2 * _VERGE)
    stripe(0, (132, 152, 160), 4 * LANE + 26)
    stripe(0, _ASPHALT, 4 * LANE + 14)
    for side in (-1, 1):
        for wheels in (0.28, 0.72, 1.28, 1.72):
            stripe(side * wheels * LANE, (86, 82, 80), 5)
        stripe(side * 2, (90, 190, 220), 1)
        stripe(side * LANE, _PAINT, 1, dashed=True)
        stripe(side * 2 * LANE, _PAINT, 1)


def _paint_farm(ground: np.ndarray, random: np.random.Generator, x: int, side: int) -> None:
    y, (w, h) = int(road_y(x) + side * random.uniform(175, 215)), random.integers((34, 22), (52, 32)).tolist()
    cv2.line(ground, (x, int(road_y(x) + side * (2 * LANE + 18))), (x, y), (132, 152, 160), 18, cv2.LINE_AA)
    cv2.rectangle(ground, (x - w - 22, y - h - 20), (x + w + 26, y + h + 24), (140, 160, 166), -1)
    _darken(ground, x - w + 9, y - h + 11, 2 * w, 2 * h)
    roof, ridge = _ROOFS[random.integers(len(_ROOFS))], [(x - w + h, y), (x + w - h, y)]
    a, b, c, d = (x - w, y - h), (x + w, y - h), (x + w, y + h), (x - w, y + h)
    faces = [[a, b, *ridge[::-1]], [b, c, ridge[1]], [c, d, *ridge], [d, a, ridge[0]]]
    for face, light in zip(faces, (1.12, 0.84, 0.72, 1.0), strict=True):
        cv2.fillConvexPoly(ground, np.array(face, np.int32), _shade(roof, light), cv2.LINE_AA)


def _paint_tree(ground: np.ndarray, random: np.random.Generator, x: int, y: int) -> None:
    radius, leaf = int(random.integers(13, 25)), tuple(random.integers((38, 92, 48), (56, 118, 84)).tolist())
    part = ground[max(y - 50, 0) : y + 50, x - 50 : x + 50]
    if part.size:
        shaded = cv2.circle(part.copy(), (59, min(y, 50) + 11), radius, (24, 26, 18), -1, cv2.LINE_AA)
        part[:] = cv2.addWeighted(part, 0.55, shaded, 0.45, 0)
    cv2.circle(ground, (x, y), radius - 2, _shade(leaf, 0.7), -1, cv2.LINE_AA)
    for angle, reach in zip(random.uniform(0, 2 * np.pi, 36), np.linspace(0.7, 0.02, 36) ** 0.5, strict=True):
        dx, dy = reach * np.cos(angle), reach * np.sin(angle)
        light = 1.05 - 0.25 * (dx + dy) + random.normal(0, 0.08)
        centre = int(x + radius * dx), int(y + radius * dy)
        cv2.circle(ground, centre, radius // 4, _shade(leaf, light), -1, cv2.LINE_AA)


def _paint_bridge(ground: np.ndarray) -> None:
    top, span = int(road_y(BRIDGE / 2)) - _VERGE - 16, 2 * _VERGE + 32
    _darken(ground, BRIDGE, top, BRIDGE_SHADOW, span)
    ground[:, :BRIDGE] = (132, 152, 160)
    ground[top : top + span, :BRIDGE] = _CONCRETE
    ground[:, 22 : BRIDGE - 22] = (108, 105, 104)
    middle = BRIDGE // 2
    ground[:, middle - 3 : middle + 3] = _CONCRETE
    for side in (-1, 1):
        outer, inner = middle + side * (2 * LANE + 4), middle + side * (LANE + 4)
        ground[:, outer - 1 : outer + 1] = _PAINT
        ground[np.arange(BREADTH) % 80 < 30, inner - 1 : inner + 1] = _PAINT
    for parapet in (0, BRIDGE - 5):
        _darken(ground, parapet + 3, top, 5, span)
        ground[top - 10 : top + span + 10, parapet : parapet + 5] = _PAINT
    for joint in (top, top + span):
        _darken(ground, 5, joint - 1, BRIDGE - 10, 3)
