import json

import pytest

pytest.importorskip("torch")
pytest.importorskip("matplotlib")

import yaml
from tiny_benchmarks import write_folder
from typer.testing import CliRunner

from skyfollow.cli import app
from skyfollow.runtime.model_file import ModelFile

TINY = {"pretrained": False, "int8": False, "scenes": 2, "crop_sides": [96], "validation_batches": 1}


def test_ablate_trains_every_variant_writes_the_table_and_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_folder(tmp_path / "set", "abcdef")
    recipe = {**TINY, "steps": 999, "data": [{"layout": "sequences", "path": "set"}]}
    (tmp_path / "tiny.yaml").write_text(yaml.safe_dump(recipe))

    def ablate(steps):
        arguments = f"ablate folder set --recipe tiny.yaml --steps {steps} --seed 3 --workers 1 -o out"
        return CliRunner().invoke(app, arguments, catch_exceptions=False).output

    printed = ablate(2)
    for name, parts in {"baseline": (0, 0), "tmgfe": (1, 0), "pham": (0, 1), "both": (1, 1)}.items():
        file = ModelFile.read(tmp_path / f"out/runs/{name}-seed3/model.skyfollow")
        assert (file.settings["network"]["tmgfe"], file.settings["network"]["pham"]) == parts
    blind = ModelFile.read(tmp_path / "out/runs/both-seed3/no-identity.skyfollow")
    assert blind.members == file.members
    assert (file.settings["rule"]["identity"], blind.settings["rule"]["identity"]) == (True, False)

    table, scores = (json.loads((tmp_path / f"out/{name}.json").read_text()) for name in ("ablation", "scores"))
    assert set(scores) == {f"{name}-seed3" for name in ("baseline", "tmgfe", "pham", "both", "no-identity")}
    assert (table["steps"], table["modules"]["both"]["auc_by_seed"]) == (
        2,
        [pytest.approx(scores["both-seed3"]["auc"])],
    )
    assert (tmp_path / "out/ablation.md").read_text("utf-8") in printed
    assert "63.6 / 82.7" in next(line for line in printed.splitlines() if line.startswith("| Both"))

    work = [*tmp_path.glob("out/runs/*/model.skyfollow"), *tmp_path.glob("out/results/*/*/*.txt")]
    written = [path.stat().st_mtime_ns for path in work]
    assert ablate(2) == printed
    assert [path.stat().st_mtime_ns for path in work] == written
    with pytest.raises(ValueError, match="another number of steps"):
        ablate(3)
