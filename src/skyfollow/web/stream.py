"""A live source, followed as `skyfollow track` follows it, with the page as the operator."""

import threading
from collections import deque
from collections.abc import Mapping
from contextlib import closing
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from skyfollow.box import Box
from skyfollow.jobs.follow import Step
from skyfollow.live.commands import Command
from skyfollow.live.follower import LiveFollower
from skyfollow.live.source import LiveSource
from skyfollow.media.video import VideoFrame
from skyfollow.tracking.loop import Loop
from skyfollow.tracking.rule import Track
from skyfollow.web.insight import described
from skyfollow.web.pictures import picture_response
from skyfollow.web.targets import COLOURS, sample_of

HISTORY = 300  # frames for which a box may be dragged on a picture that stands still
PATIENCE = 1.0  # seconds for which a request waits for a new frame


class Order(BaseModel):
    action: Literal["start", "correct", "stop"]
    frame: int | None = None
    box: Box | None = None
    id: int | None = None


class Stream:
    def __init__(self, address: str, loop: Loop, fps: float | None = None) -> None:
        self._notices: tuple[int, str] = 0, ""  # how many so far, and the last
        self._source = LiveSource(address, fps, True, HISTORY, self._notify)
        self._follower = LiveFollower(loop, self._source, notify=self._notify)
        self.name = self._source.name  # without any password
        self._changed = threading.Condition()
        self._step: Step | None = None
        self._count = 0  # of steps
        self._recent: deque[tuple[int, Mapping[int, Track]]] = deque(maxlen=30)
        self._ending: str | None = None
        threading.Thread(target=self._run, name="skyfollow-stream", daemon=True).start()

    def close(self) -> None:
        self._source.close()

    def routes(self) -> APIRouter:
        router = APIRouter()
        router.get("/stream")(self._next_picture)
        router.get("/insight")(self._insight)
        router.post("/commands")(self._command)
        return router

    def _next_picture(self, after: int, width: Annotated[int, Query(ge=16)]) -> Response:
        with self._changed:
            self._changed.wait_for(lambda: self._count != after or self._ending, PATIENCE)
            step, count = self._step, self._count
        if self._ending and (count == after or step is None):
            raise ValueError(self._ending)
        if step is None or count == after:
            return picture_response(None, width)
        targets = [
            {"id": n, "name": f"Target {n}", "colour": COLOURS[(n - 1) % len(COLOURS)], "row": sample_of(r, (0, 0))[:6]}
            for n, r in step.results.items()
        ]
        facts = {"count": count, "stalled": step.stalled, "notices": self._notices[0], "notice": self._notices[1]}
        return picture_response(VideoFrame(step.frame, step.time, step.pixels), width, targets=targets, **facts)

    def _insight(self, target: int, frame: int) -> dict[str, Any] | None:
        with self._changed:
            track = dict(self._recent).get(frame, {}).get(target)
        if track is None:
            return None
        return {"target": target, "frame": frame, "note": "", **described(self._follower.loop, track)}

    def _command(self, order: Order) -> None:
        self._follower.send(Command(**dict(order)))

    def _notify(self, message: str) -> None:
        self._notices = self._notices[0] + 1, message

    def _run(self) -> None:
        ending = f"{self.name} has ended"
        try:
            with closing(self._follower.steps()) as steps:
                for step in steps:
                    with self._changed:
                        self._step, self._count = step, self._count + 1
                        self._recent.append((step.frame, step.tracks))
                        self._changed.notify_all()
        except (OSError, ValueError) as error:
            ending = str(error)
        finally:
            with self._changed:
                self._ending = ending
                self._changed.notify_all()
