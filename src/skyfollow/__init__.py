"""Follow a chosen object through drone video."""

from skyfollow.box import Box
from skyfollow.tracking.result import Candidate, Result, State
from skyfollow.tracking.tracker import Tracker

__all__ = ["Box", "Candidate", "Result", "State", "Tracker"]
