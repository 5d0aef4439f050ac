"""`skyfollow export`"""

from pathlib import Path
from typing import Annotated

import typer

from skyfollow.cli.track import Model


def command(
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the graphs and their samples.")],
    model: Model = "default",
    side: Annotated[
        int | None, typer.Option(min=32, max=2048, help="The search crop's side in pixels; else the model's own.")
    ] = None,
    boxes: Annotated[int, typer.Option(min=1, max=64, help="How many boxes one call describes.")] = 1,
) -> None:
    """Write a model as fixed-shape ONNX graphs, with sample inputs and outputs."""
    from skyfollow.adapters.porting import CONTRACT, export_model

    for name, graph in export_model(model, output, side, boxes)["graphs"].items():
        inputs, outputs = (
            ", ".join(f"{tensor} {list(about['shape'])}" for tensor, about in graph[end].items())
            for end in ("inputs", "outputs")
        )
        print(f"{output / name}: {inputs} -> {outputs}")
    print(f"{output / CONTRACT} lists the settings and the samples")
