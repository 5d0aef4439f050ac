"""`skyfollow train`"""

import os
from pathlib import Path
from typing import Annotated

import typer


def command(
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the run. Run again to resume.")],
    recipe: Annotated[str, typer.Argument(help="A recipe file, or a shipped recipe's name.")] = "default",
    data: Annotated[Path, typer.Option(help="The folder that the recipe's paths start from.")] = Path(),
    start: Annotated[str | None, typer.Option("--from", help="A model to continue from.")] = None,
    changes: Annotated[list[str] | None, typer.Option("--set", help="Change a setting: steps=2000.")] = None,
) -> None:
    """Train a model from a recipe."""
    from rich.progress import MofNCompleteColumn, Progress

    from skyfollow.training import loop
    from skyfollow.training.recipe_files import read_recipe

    settings = read_recipe(recipe, changes)
    is_first = os.environ.get("RANK", "0") == "0"  # of torchrun's processes
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), transient=True, disable=not is_first) as bar:
        row = bar.add_task("reading the data", total=settings.steps)

        def report(progress: loop.Progress) -> None:
            if progress.figures:
                bar.update(row, completed=progress.step, description=f"loss {progress.figures['loss']:.3f}")
            if progress.validation:
                figures = ", ".join(f"{name} {value:.3f}" for name, value in progress.validation.items())
                print(f"step {progress.step}: validation {figures}", flush=True)

        model = loop.train(settings, data, output, start, report)
    if is_first:
        print(f"wrote {model}")
