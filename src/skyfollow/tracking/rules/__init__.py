"""The ways of choosing the target among what the matcher proposes. A model file names one."""

from dataclasses import asdict
from typing import Any

from skyfollow.tracking.rule import Rule
from skyfollow.tracking.rules.evidence import EvidenceRule
from skyfollow.tracking.rules.siamreid import SiamReidRule
from skyfollow.tracking.rules.windowed import SiamCarRule, SiamRpnRule

RULES: dict[str, type[Rule]] = {
    "evidence": EvidenceRule,
    "siamreid": SiamReidRule,
    "siamrpn": SiamRpnRule,
    "siamcar": SiamCarRule,
}


def make_rule(settings: dict[str, Any]) -> Rule:
    """`settings` holds the rule's `name` and any of its fields."""
    fields = dict(settings)
    name = fields.pop("name", None)
    if name not in RULES:
        raise ValueError(f"unknown tracking rule {name!r}: choose from {', '.join(RULES)}")
    try:
        return RULES[name](**fields)
    except TypeError as error:
        raise ValueError(f"the {name} rule's settings are wrong: {error}") from None


def rule_settings(rule: Any) -> dict[str, Any]:
    """Every setting spelt out, so that a model file does not change when a default does."""
    return {"name": next(name for name, kind in RULES.items() if kind is type(rule)), **asdict(rule)}
