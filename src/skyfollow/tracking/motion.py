"""Where the target should be.

In view, its own velocity in the picture predicts it as well as the camera's motion would, at no cost. Out of view,
it keeps its course over the ground while the camera moves, so a few thumbnails are kept to work that course out.
"""

import math
from typing import NamedTuple

import numpy as np

from skyfollow.box import Box
from skyfollow.tracking import camera
from skyfollow.tracking.clock import Clock
from skyfollow.tracking.frame import Frame

WAYPOINT_GAP = 4  # frames
WAYPOINTS = 4
VELOCITY_RATE = 0.5  # the newest step's share of the velocity
COASTING = 0.97  # the share of its speed that an unseen target is taken to keep, a frame
Pair = tuple[float, float]


class Waypoint(NamedTuple):
    thumbnail: np.ndarray
    centre: Pair
    seconds: float


class Motion(NamedTuple):
    size: tuple[int, int]  # of the frame
    box: Box  # where the target should be in this frame, or is
    before: Box  # the same for the frame before
    waypoints: tuple[Waypoint, ...]
    velocity: Pair = (0.0, 0.0)  # in the picture, pixels a second
    seconds: float = 0.0  # since the start
    frames: int = 0  # in view since the last waypoint
    unseen: float = 0.0  # usual frames from the last sighting to this frame
    course: Pair = (0.0, 0.0)  # over the ground, pixels a second; known only out of view
    shift: Pair = (0.0, 0.0)  # of the picture since the frame before; likewise
    spectrum: np.ndarray | None = None  # of this frame; likewise

    @classmethod
    def at(cls, frame: Frame, box: Box) -> "Motion":
        return cls(frame.size, box, box, (Waypoint(frame.thumbnail, box.centre, 0.0),))

    def advanced(self, frame: Frame, clock: Clock) -> "Motion":
        """The prediction for a new frame."""
        seconds, unseen = self.seconds + clock.elapsed, self.unseen + clock.frames
        ahead = clock.elapsed * min(1, 5 / clock.frames)  # after a break, an old velocity says little
        if self.spectrum is None:
            box = frame.confine(self.box.moved(self.velocity[0] * ahead, self.velocity[1] * ahead))
            return Motion(self.size, box, self.box, self.waypoints, self.velocity, seconds, self.frames, unseen)
        (x, y), (u, v) = frame.shift_since(self.spectrum) or (0.0, 0.0), self.course
        box, kept = frame.confine(self.box.moved(x + u * ahead, y + v * ahead)), COASTING**clock.frames
        changes = {"box": box, "before": self.box, "course": (u * kept, v * kept), "spectrum": frame.spectrum}
        return self._replace(seconds=seconds, unseen=unseen, shift=(x, y), **changes)  # type: ignore[arg-type]

    def over_ground(self, frame: Frame) -> "Motion":
        """This frame's prediction again, from the last waypoint, the camera's motion and the target's course."""
        if self.spectrum is not None:
            return self
        first, last = self.waypoints[0], self.waypoints[-1]
        latest = camera.spectrum(last.thumbnail)
        since, between = frame.shift_since(latest), camera.shift(camera.spectrum(first.thumbnail), latest, self.size)
        if since is None or between is None or first is last:
            return self._replace(box=frame.confine(self.box.moved(*since or (0, 0))), spectrum=frame.spectrum)
        u, v = ((last.centre[n] - first.centre[n] - between[n]) / (last.seconds - first.seconds) for n in (0, 1))
        ahead = min(self.seconds - last.seconds, 2 * (last.seconds - first.seconds))
        x, y = last.centre[0] + since[0] + u * ahead, last.centre[1] + since[1] + v * ahead
        box = frame.confine(Box.around(x, y, self.box.w, self.box.h))
        return self._replace(box=box, course=(u, v), spectrum=frame.spectrum)

    def seen_at(self, box: Box, frame: Frame, clock: Clock) -> "Motion":
        if self.unseen > clock.frames or box.distance(self.box) > box.side:  # a find is a jump, not a movement
            return Motion(self.size, box, box, (Waypoint(frame.thumbnail, box.centre, self.seconds),), (0, 0), self.seconds)
        (x, y), (old_x, old_y), (u, v) = box.centre, self.before.centre, self.velocity
        rate = 1 - (1 - VELOCITY_RATE) ** clock.frames
        velocity = u + rate * ((x - old_x) / clock.elapsed - u), v + rate * ((y - old_y) / clock.elapsed - v)
        waypoints, frames = self.waypoints, (self.frames + 1) % WAYPOINT_GAP
        if not frames:
            waypoints = (*waypoints[1 - WAYPOINTS :], Waypoint(frame.thumbnail, (x, y), self.seconds))
        return Motion(self.size, box, self.before, waypoints, velocity, self.seconds, frames)

    def spread(self, usual: float, growth: float) -> float:
        """How far from `box` the target may be, in pixels. `usual` and `growth` (a frame) are in target sizes."""
        return (usual + growth * max(self.unseen - 1, 0)) * math.sqrt(self.box.w * self.box.h + 64)
