"""What the tracker knew at any frame, worked out again from the nearest track that was kept."""

from collections.abc import Iterator
from dataclasses import dataclass

from skyfollow.box import Box
from skyfollow.jobs.follow import follow
from skyfollow.media.video import Video, VideoFrame
from skyfollow.tracking.loop import Loop
from skyfollow.tracking.result import State
from skyfollow.tracking.rule import Track
from skyfollow.web.targets import Stretch, Target

RUN_UP = 90  # frames replayed where no track was kept, as after a restart


@dataclass(frozen=True)
class Replay:
    loop: Loop
    video: Video

    def frames(self, first: int, step: int) -> Iterator[VideoFrame]:
        return self.video.frames(first) if step > 0 else self.video.frames(0, first + 1, backward=True)

    def opening(self, stretch: Stretch, frame: VideoFrame, known: Track | None) -> Track:
        """The track at a stretch's mark, with the memory of `known`."""
        time = frame.time * stretch.step
        if stretch.box is not None:
            return self.loop.start(frame.pixels, stretch.box, time, known)
        assert known is not None, "a target's first mark is a box"
        return self.loop.absent(known, frame.pixels, time)

    def memory_for(self, target: Target, stretch: Stretch) -> Track | None:
        """What was known when tracking reached a stretch's mark. None at the origin."""
        before = target.before(stretch)
        if before is None:
            return None
        offset = min(before.offset_of(stretch.frame), len(before.samples)) - 1
        if offset < 0:
            return self.memory_for(target, before) or self._given(before, target.origin, target.box)
        known = None
        for at, track in self.tracks(target, before, offset):
            known = track
            if at >= offset:
                break
        return known

    def tracks(self, target: Target, stretch: Stretch, offset: int) -> Iterator[tuple[int, Track]]:
        """A stretch's tracks by their distance from its mark, beginning at or before `offset`."""
        first, track = self._foothold(target, stretch, offset)
        yield first, track
        frames = self.frames(stretch.frame_at(first + 1), stretch.step)
        for step in follow(self.loop, frames, [], {target.id: track}, backward=stretch.step < 0):
            yield stretch.offset_of(step.frame), step.tracks[target.id]

    def _foothold(self, target: Target, stretch: Stretch, offset: int) -> tuple[int, Track]:
        kept, latest = dict(stretch.kept), stretch.latest
        if latest and offset <= latest[0] + RUN_UP:
            return max((pair for pair in (*kept.items(), latest) if pair[0] <= offset), key=lambda pair: pair[0])
        known = self._given(stretch, target.origin, target.box)
        if stretch.frame != target.origin:
            known = self.opening(stretch, self.video.frame(stretch.frame), known)
        if offset <= RUN_UP:
            return 0, known
        for at in range(offset - RUN_UP, 0, -1):
            sample = stretch.samples[at]
            if sample and sample[5] is State.TRACKING:
                return at, self._given(stretch, stretch.frame_at(at), Box(*sample[:4]), known)
        return 0, known

    def _given(self, stretch: Stretch, index: int, box: Box, known: Track | None = None) -> Track:
        frame = self.video.frame(index)
        return self.loop.start(frame.pixels, box, frame.time * stretch.step, known)
