"""The one box type. Pixels count from 0, and pixel i covers the span from i to i + 1."""

import math
from typing import NamedTuple


class Box(NamedTuple):
    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, x: float, y: float, w: float, h: float) -> "Box":
        """The box with this centre and size."""
        return cls(x - w / 2, y - h / 2, w, h)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def side(self) -> float:
        """The side of a square of the same area."""
        return math.sqrt(self.w * self.h)

    def moved(self, x: float, y: float) -> "Box":
        return Box(self.x + x, self.y + y, self.w, self.h)

    def scaled(self, x: float, y: float) -> "Box":
        """The same region of a picture that was stretched by these factors."""
        return Box(self.x * x, self.y * y, self.w * x, self.h * y)

    def distance(self, other: "Box") -> float:
        """From centre to centre."""
        return math.hypot(self.x - other.x + (self.w - other.w) / 2, self.y - other.y + (self.h - other.h) / 2)

    def shared_area(self, other: "Box") -> float:
        width = min(self.x + self.w, other.x + other.w) - max(self.x, other.x)
        height = min(self.y + self.h, other.y + other.h) - max(self.y, other.y)
        return width * height if width > 0 and height > 0 else 0.0

    def iou(self, other: "Box") -> float:
        shared = self.shared_area(other)
        return shared / (self.w * self.h + other.w * other.h - shared) if shared else 0.0
