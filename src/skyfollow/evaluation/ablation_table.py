"""The ablation's table: each variant with its intervals, beside the papers' figures."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skyfollow.evaluation.bootstrap import Bootstrap
from skyfollow.evaluation.scores import MEASURES, Comparison

FORMAT = 1


class Variant(NamedTuple):
    label: str
    tmgfe: bool
    pham: bool
    paper: tuple[str, str]  # success / precision on UAV123 and UAV20L, from table 1 of Chen et al. (2023)


VARIANTS = {
    "baseline": Variant("Baseline", False, False, ("60.0 / 80.0", "53.2 / 70.6")),
    "tmgfe": Variant("+ TMGFE", True, False, ("62.0 / 81.0", "56.2 / 73.3")),
    "pham": Variant("+ PHAM", False, True, ("61.9 / 81.5", "56.3 / 73.1")),
    "both": Variant("Both", True, True, ("63.6 / 82.7", "58.1 / 76.1")),
}
NO_IDENTITY = "no-identity"  # the weights of `both`
_ROWS: dict[str, list[tuple[str, str, tuple[str, ...]]]] = {
    "modules": [(key, variant.label, variant.paper) for key, variant in VARIANTS.items()],
    # Table 1 of SiamReID, whose row without re-identification is SiamRPN.
    "identity": [(NO_IDENTITY, "Identity off", ("56.5 / 74.0",)), ("both", "Identity on", ("59.6 / 80.5",))],
}
_PAPER_HEADINGS = {"modules": ["Paper: UAV123", "Paper: UAV20L"], "identity": ["Paper: UAVDT"]}


def run_name(variant: str, seed: int) -> str:
    return f"{variant}-seed{seed}"


def write_table(comparison: Comparison, seeds: list[int], steps: int, folder: Path) -> str:
    """Write ablation.json and ablation.md, and return the second's text."""
    benchmark, trackers = comparison.benchmark, {tracker.name: tracker for tracker in comparison.trackers}
    bootstrap = Bootstrap([sequence.recording for sequence in benchmark.sequences], len(seeds))

    def values(variant: str, measure: str) -> np.ndarray:
        return np.array([trackers[run_name(variant, seed)].values(measure) for seed in seeds])

    def figures(variant: str, reference: str) -> dict[str, Any]:
        gains = {measure: values(variant, measure) - values(reference, measure) for measure in MEASURES}
        rates = [trackers[run_name(variant, seed)].fps or 0 for seed in seeds]
        return {
            **{measure: bootstrap.estimate(values(variant, measure))._asdict() for measure in MEASURES},
            "gain": {measure: bootstrap.estimate(gain)._asdict() for measure, gain in gains.items()},
            "auc_by_seed": values(variant, "auc").mean(1).tolist(),
            "fps": float(np.mean(rates)),
        }

    tables = {part: {key: figures(key, rows[0][0]) for key, _, _ in rows} for part, rows in _ROWS.items()}
    setting = {"benchmark": benchmark.title, "protocol": comparison.protocol.value, "steps": steps, "seeds": seeds}
    (folder / "ablation.json").write_text(json.dumps({"format": FORMAT, **setting, **tables}, indent=1) + "\n")
    drawn = "recordings and seeds" if len(seeds) > 1 else "recordings; one seed says nothing of training's own noise"
    about = [
        f"The light network, {steps:,} steps a variant, seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds))}.",
        f"Scored on {benchmark.title}: {len(benchmark.sequences)} sequences, {comparison.protocol} protocol.",
        *benchmark.notes,
        f"Brackets hold 95 % bootstrap intervals over {drawn}.",
        "A gain is over the table's first row; where its interval holds zero, it is within noise.",
        "The papers' success / precision come from ResNet-50 networks with other training and test data.",
    ]
    text = "\n\n".join(["\n".join(about), *(_markdown(part, table) for part, table in tables.items())]) + "\n"
    (folder / "ablation.md").write_text(text, "utf-8")
    return text


def _markdown(part: str, table: dict[str, dict[str, Any]]) -> str:
    headings = ["Variant", "Success", "Precision", "Gain in success", "Success by seed", "Frames/s"]
    lines = [headings + _PAPER_HEADINGS[part]]
    for key, label, paper in _ROWS[part]:
        row = table[key]
        gain = _shown(row["gain"]["auc"], "+.1f") if len(lines) > 1 else ""
        by_seed = ", ".join(f"{value:.1f}" for value in row["auc_by_seed"])
        lines.append([label, _shown(row["auc"]), _shown(row["precision"]), gain, by_seed, f"{row['fps']:.0f}", *paper])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _shown(estimate: dict[str, Any], style: str = ".1f") -> str:
    interval = estimate["interval"]
    return f"{estimate['mean']:{style}}" + (f" [{interval[0]:{style}}, {interval[1]:{style}}]" if interval else "")
