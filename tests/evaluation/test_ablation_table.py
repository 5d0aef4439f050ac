import json

import numpy as np
import pytest
from tiny_benchmarks import true_boxes, write_folder

from skyfollow.evaluation.ablation_table import run_name, write_table
from skyfollow.evaluation.loading import load_benchmark
from skyfollow.evaluation.result_files import Run
from skyfollow.evaluation.scores import Comparison, score_tracker

# Of 6 frames, those on the target with each seed. A frame is worth 15.9 points of success.
HITS = {"baseline": (2, 2), "tmgfe": (3, 4), "pham": (1, 3), "both": (6, 6), "no-identity": (5, 5)}


def test_gains_are_over_the_first_row_and_their_intervals_span_the_seeds(tmp_path):
    benchmark, scored = load_benchmark("folder", write_folder(tmp_path / "set", "abcdef")), []
    for variant, counts in HITS.items():
        for seed, hits in enumerate(counts):
            run = Run(true_boxes() + 500 * (np.arange(6) >= hits)[:, None], np.full(6, 0.01))
            scored.append(score_tracker(run_name(variant, seed), {}, [run] * 6, benchmark, benchmark.protocol))
    text = write_table(Comparison(benchmark, benchmark.protocol, scored), [0, 1], 10, tmp_path)
    rows = {cells[1]: cells[2:-1] for line in text.splitlines() if (cells := [c.strip() for c in line.split("|")])[1:]}
    assert rows["+ TMGFE"] == [
        *("55.6 [47.6, 63.5]", "58.3 [50.0, 66.7]", "+23.8 [+15.9, +31.7]", "47.6, 63.5", "100"),
        *("62.0 / 81.0", "56.2 / 73.3"),
    ]
    assert rows["Identity on"][2] == "+15.9 [+15.9, +15.9]"
    gain = json.loads((tmp_path / "ablation.json").read_text())["modules"]["pham"]["gain"]["auc"]
    assert gain["interval"] == pytest.approx([-15.87, 15.87], abs=0.01)
