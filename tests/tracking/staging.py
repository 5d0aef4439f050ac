"""Frames in which a test decides where each of the demo's vehicles stands, on plain ground."""

from functools import cache

import cv2
import numpy as np

from skyfollow import Box
from skyfollow.demo.scene import Scene


@cache
def ground(width, height):
    noise = np.random.default_rng(0).normal(0, 1, (height // 24 + 2, width // 24 + 2, 3)) * 3
    patches = np.random.default_rng(1).normal(0, 9, (height // 24 + 2, width // 24 + 2, 1))
    return cv2.resize(noise + patches + (96, 104, 100), (width, height), interpolation=cv2.INTER_CUBIC).astype(np.uint8)


@cache
def vehicle(number):
    scene = Scene(frames=2)
    x, y, w, h = map(round, scene.truth(0, number))
    return scene.frame(0)[y : y + h, x : x + w]


def box_at(x, y, scale=1.0, number=0):
    height, width = vehicle(number).shape[:2]
    return Box(x, y, round(width * scale), round(height * scale))


def staged(boxes, size=(640, 360)):
    """`boxes` maps each vehicle in the frame to its box. Vehicle 0 is the target; the others look like it."""
    frame = ground(*size).copy()
    for number, (x, y, w, h) in boxes.items():
        frame[y : y + h, x : x + w] = cv2.resize(vehicle(number), (w, h), interpolation=cv2.INTER_AREA)
    return frame
