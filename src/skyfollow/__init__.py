"""Follow a chosen object through drone video."""

from typing import TYPE_CHECKING, Any

from skyfollow.box import Box
from skyfollow.tracking.result import Candidate, Result, State
from skyfollow.tracking.tracker import Tracker

if TYPE_CHECKING:
    from skyfollow.jobs.track import track

__all__ = ["Box", "Candidate", "Result", "State", "Tracker", "track"]


def __getattr__(name: str) -> Any:
    if name == "track":  # on first use, since it brings in PyAV
        from skyfollow.jobs.track import track

        return track
    raise AttributeError(f"module 'skyfollow' has no attribute {name!r}")
