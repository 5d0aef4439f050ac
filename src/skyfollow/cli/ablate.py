"""`skyfollow ablate`"""

from pathlib import Path
from typing import Annotated

import typer

from skyfollow.cli.eval import BenchmarkName, Only, ProtocolChoice, RayAddress, Root, WorkerCount, progress_bar


def command(
    benchmark: BenchmarkName,
    root: Root,
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for runs and table. Run again to resume.")],
    data: Annotated[Path, typer.Option(help="The folder that the recipe's paths start from.")] = Path(),
    recipe: Annotated[str, typer.Option(help="A light network's recipe: a file, or a shipped name.")] = "default",
    steps: Annotated[int | None, typer.Option(min=1, help="Steps for each variant. The recipe's by default.")] = None,
    seeds: Annotated[list[int] | None, typer.Option("--seed", min=0, help="A training seed. Repeat for more.")] = None,
    changes: Annotated[list[str] | None, typer.Option("--set", help="Change a setting of every variant.")] = None,
    protocol: ProtocolChoice = None,
    only: Only = None,
    count: WorkerCount = None,
    ray: RayAddress = None,
) -> None:
    """Train and score the baseline, +TMGFE, +PHAM and both, then identity on and off."""
    from skyfollow.evaluation.ablation import ablate
    from skyfollow.evaluation.loading import load_benchmark
    from skyfollow.parallel import Workers
    from skyfollow.training.recipe_files import read_recipe

    settings = read_recipe(recipe, [*(changes or []), *([f"steps={steps}"] if steps else [])])
    loaded, workers = load_benchmark(benchmark, root, only or ()), Workers(count, ray)
    with progress_bar() as progress:
        seeds = seeds or [settings.seed]
        table = ablate(settings, data, loaded, output, seeds, protocol=protocol, workers=workers, progress=progress)
    print(table)
    print(f"wrote {output / 'ablation.md'}, {output / 'ablation.json'} and {output / 'report.html'}")
