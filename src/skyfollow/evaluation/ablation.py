"""Train the light network with and without each of the papers' parts, and score every variant."""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from skyfollow.evaluation.ablation_table import FORMAT, NO_IDENTITY, VARIANTS, run_name, write_table
from skyfollow.evaluation.benchmark import Benchmark
from skyfollow.evaluation.contenders import OurModel, check_names
from skyfollow.evaluation.evaluate import evaluate
from skyfollow.evaluation.metrics import Protocol
from skyfollow.evaluation.running import check_frames
from skyfollow.parallel import Workers
from skyfollow.runtime.model_file import ModelFile
from skyfollow.training import loop
from skyfollow.training.light_task import LightRecipe
from skyfollow.training.task import Recipe

Listener = Callable[[str, int, int], None]  # what is being done, how much of it is done, and how much there is


def ablate(
    recipe: Recipe,
    data: Path,
    benchmark: Benchmark,
    output: Path,
    seeds: Iterable[int] = (0,),
    *,
    protocol: Protocol | None = None,
    workers: Workers | None = None,
    progress: Listener = lambda doing, done, total: None,
) -> str:
    """Return the table as Markdown. A second call resumes, and may add seeds."""
    seeds = list(dict.fromkeys(seeds))
    if not isinstance(recipe, LightRecipe):
        raise ValueError("the ablation needs a recipe of the light network")
    if benchmark.is_withheld:
        raise ValueError(f"this split of {benchmark.title} has no public truth to score the variants on")
    check_names([run_name(variant, seed) for seed in seeds for variant in (*VARIANTS, NO_IDENTITY)])
    check_frames(benchmark, benchmark.sequences)
    _keep_steps_equal(recipe.steps, output)
    models = {}
    for seed in seeds:
        for key, variant in VARIANTS.items():
            name, network = run_name(key, seed), replace(recipe.network, tmgfe=variant.tmgfe, pham=variant.pham)
            own = replace(recipe, seed=seed, network=network, rule=recipe.rule | {"identity": True})
            models[name] = _train(own, data, output / "runs" / name, partial(progress, f"training {name}"))
        both = models[run_name("both", seed)]
        models[run_name(NO_IDENTITY, seed)] = _without_identity(both)
    contenders = [OurModel(name, str(path.absolute())) for name, path in models.items()]
    tracking = partial(progress, "tracking")
    comparison = evaluate(benchmark, output, contenders, protocol=protocol, workers=workers, progress=tracking)
    assert comparison is not None
    return write_table(comparison, seeds, recipe.steps, output)


def _keep_steps_equal(steps: int, output: Path) -> None:
    """Training lets a run be lengthened, which would give early and late variants different schedules."""
    path, plan = output / "runs" / "plan.json", json.dumps({"format": FORMAT, "steps": steps})
    if any(output.glob(f"runs/*/{loop.CHECKPOINT}")) and path.exists() and path.read_text() != plan:
        raise ValueError(f"{output} was begun with another number of steps (see {path}): keep it, or use a new folder")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(plan)


def _train(recipe: LightRecipe, data: Path, folder: Path, progress: Callable[[int, int], None]) -> Path:
    """A finished run is left alone: training would read all the data and export the model once more."""
    finished, settings = folder / "finished.txt", f"format {FORMAT}: {recipe!r}\n".encode()
    if not (finished.exists() and finished.read_bytes() == settings and (folder / loop.MODEL).exists()):
        loop.train(recipe, data, folder, report=lambda state: progress(state.step, recipe.steps))
        finished.write_bytes(settings)
    return folder / loop.MODEL


def _without_identity(model: Path) -> Path:
    file, path = ModelFile.read(model), model.with_stem(NO_IDENTITY)
    replace(file, settings=file.settings | {"rule": file.settings["rule"] | {"identity": False}}).write(path)
    return path
