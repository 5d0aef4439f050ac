"""Where the target should be.

In view, its own velocity in the picture predicts it as well as the camera's motion would, at no cost. Out of view,
it keeps its course over the ground while the camera moves, so a few thumbnails are kept to work that course out.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from skyfollow.box import Box
from skyfollow.tracking import camera
from skyfollow.tracking.clock import Clock
from skyfollow.tracking.frame import Frame

WAYPOINT_GAP = 4  # frames
WAYPOINTS = 7
BEARING_LIFE = 4  # frames
SHRUNKEN = 0.8  # a box cut to under this share of its recent shape and area is taken to be going behind something
VELOCITY_RATE = 0.5  # the newest step's share of the velocity
UNKNOWN_SURPRISE = 0.3
COASTING = 0.99  # the share of its speed that an unseen target is taken to keep, a frame
Pair = tuple[float, float]


class Waypoint(NamedTuple):
    thumbnail: np.ndarray
    box: Box
    seconds: float

    def ground(self, size: tuple[int, int]) -> camera.View:
        return camera.View(self.thumbnail, without=self.box.scaled(1 / size[0], 1 / size[1]))


class Bearing(NamedTuple):
    """A frame that later ones are measured against, so that small errors do not add up frame by frame."""

    view: camera.View
    point: Pair  # the ground there that is followed
    shift: Pair = (0.0, 0.0)  # of that ground since then
    frames: int = 0

    def advanced(self, frame: Frame, point: Pair) -> tuple["Bearing", Pair]:
        """The bearing at a new frame, and how far the ground moved into it. `point` was the place of interest."""
        shift = camera.shift(self.view, frame.view, frame.size, self.point)
        if shift is None:
            return Bearing(frame.view, point), (0.0, 0.0)
        x, y = shift[0] - self.shift[0], shift[1] - self.shift[1]
        if self.frames < BEARING_LIFE and math.hypot(*shift) < 0.03 * frame.size[0]:
            return self._replace(shift=shift, frames=self.frames + 1), (x, y)
        return Bearing(frame.view, (point[0] + x, point[1] + y)), (x, y)


@dataclass(frozen=True, slots=True)
class Motion:
    size: tuple[int, int]  # of the frame
    box: Box  # where the target should be in this frame, or is
    held: Box  # where it was last seen in the picture, which is where a camera that follows it keeps it
    waypoints: tuple[Waypoint, ...]
    seconds: float = 0.0  # since the start
    velocity: Pair = (0.0, 0.0)  # in the picture, pixels a second
    surprise: float = UNKNOWN_SURPRISE  # how far predictions have lately been off, in target sizes
    frames: int = 0  # in view since the last waypoint
    unseen: float = 0.0  # usual frames from the last sighting to this frame
    step: Pair = (0.0, 0.0)  # how far `box` was carried into this frame
    course: Pair = (0.0, 0.0)  # over the ground, pixels a second; known only out of view
    coasted: float = 0.0  # pixels along that course
    bearing: Bearing | None = None  # kept only out of view

    @classmethod
    def at(cls, frame: Frame, box: Box, seconds: float = 0.0) -> "Motion":
        return cls(frame.size, box, box, (Waypoint(frame.thumbnail, box, seconds),), seconds)

    def advanced(self, frame: Frame, clock: Clock) -> "Motion":
        """The prediction for a new frame."""
        seconds, unseen = self.seconds + clock.elapsed, self.unseen + clock.frames
        ahead = clock.elapsed * min(1, 5 / clock.frames)  # after a break, an old velocity says little
        if self.bearing is None:
            step = self.velocity[0] * ahead, self.velocity[1] * ahead
            box = frame.confine(self.box.moved(*step))
            known = self.held, self.waypoints, seconds, self.velocity, self.surprise, self.frames
            return Motion(self.size, box, *known, unseen, step)
        (bearing, (x, y)), (u, v) = self.bearing.advanced(frame, self.box.centre), self.course
        step, kept = (x + u * ahead, y + v * ahead), COASTING**clock.frames
        return replace(
            self,
            box=frame.confine(self.box.moved(*step)),
            seconds=seconds,
            unseen=unseen,
            step=step,
            course=(u * kept, v * kept),
            coasted=self.coasted + math.hypot(u, v) * ahead,
            bearing=bearing,
        )

    def over_ground(self, frame: Frame) -> "Motion":
        """This frame's prediction again, from the last waypoint, the camera's motion and the target's course."""
        if self.bearing is not None:
            return self
        whole = self._while_whole()
        first, last = whole[-4:][0], whole[-1]
        latest, span = last.ground(self.size), last.seconds - first.seconds
        since = camera.shift(latest, frame.view, self.size, last.box.centre)
        between = camera.shift(first.ground(self.size), latest, self.size, first.box.centre)
        if since is None or between is None or not span:
            box = frame.confine(self.held.moved(*since)) if since and not span else self.box
            return replace(self, box=box, bearing=Bearing(frame.view, box.centre))
        u, v = ((last.box.centre[n] - first.box.centre[n] - between[n]) / span for n in (0, 1))
        ahead = min(self.seconds - last.seconds, 3 * span)
        x, y = last.box.centre[0] + since[0] + u * ahead, last.box.centre[1] + since[1] + v * ahead
        shape = self.box if last is self.waypoints[-1] and not self.is_shrunken(self.box) else last.box
        box = frame.confine(Box.around(x, y, shape.w, shape.h))
        return replace(self, box=box, course=(u, v), bearing=Bearing(frame.view, box.centre))

    def seen_at(self, box: Box, frame: Frame, clock: Clock) -> "Motion":
        if self.unseen > 3 * clock.frames or self.distance(box) > box.side:  # a find is a jump, not a movement
            return Motion.at(frame, box, self.seconds)
        (x, y), (old_x, old_y), (u, v) = box.centre, self.held.centre, self.velocity
        rate, elapsed = 1 - (1 - VELOCITY_RATE) ** self.unseen, clock.elapsed * self.unseen / clock.frames
        velocity = u + rate * ((x - old_x) / elapsed - u), v + rate * ((y - old_y) / elapsed - v)
        waypoints, frames = self.waypoints, (self.frames + 1) % WAYPOINT_GAP
        if not frames:
            waypoints = (*waypoints[1 - WAYPOINTS :], Waypoint(frame.thumbnail, box, self.seconds))
        error = min(box.distance(self.box) / box.side / self.unseen, 2 * self.surprise + 0.02)  # one jolt says little
        surprise = self.surprise + 0.12 * (error - self.surprise)
        return Motion(self.size, box, box, waypoints, self.seconds, velocity, surprise, frames)

    def is_shrunken(self, box: Box) -> bool:
        """Whether the box has lately lost width or height but not both, as when the target goes behind something."""
        return any(_is_cut(box, waypoint.box) for waypoint in self.waypoints[-3:])

    def _while_whole(self) -> tuple[Waypoint, ...]:
        """The waypoints from before the target began to vanish: later ones hold only what was left of it."""
        whole = self.waypoints
        while len(whole) > 3 and _is_cut(whole[-1].box, whole[-3].box):
            whole = whole[:-1]
        return whole

    def distance(self, box: Box) -> float:
        """Pixels to the nearer of the two places where the target may be."""
        return min(box.distance(self.box), box.distance(self.held))

    def spread(self, least: float, growth: float) -> float:
        """How far from there it may be, in pixels: `least` target sizes, and more for an erratic or unseen target."""
        size = math.sqrt(self.box.w * self.box.h + 64)  # the smallest targets move most for their size
        return (
            least + self.surprise * (1 + growth * max(self.unseen - 1, 0) ** 0.85)
        ) * size + growth * self.coasted / 5


def _is_cut(box: Box, earlier: Box) -> bool:
    less, more = sorted((box.w / earlier.w, box.h / earlier.h))
    return less < SHRUNKEN * more and less * more < SHRUNKEN
