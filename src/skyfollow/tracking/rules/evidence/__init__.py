"""The shipped models' rule: weigh appearance, identity and motion for each candidate, and believe the sum."""

from skyfollow.tracking.rules.evidence.rule import EvidenceRule

__all__ = ["EvidenceRule"]
