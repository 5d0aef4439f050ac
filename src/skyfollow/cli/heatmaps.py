"""`skyfollow heatmaps`"""

from pathlib import Path
from typing import Annotated

import typer


def command(
    source: Annotated[Path, typer.Argument(help="A video file or a folder of images.")],
    box: Annotated[str, typer.Option(help="The target in the start frame: x,y,w,h.")],
    frames: Annotated[list[str], typer.Option("--frame", help="A frame to show, or mm:ss. Repeat for more.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The figure: .png, .pdf or .svg.")],
    models: Annotated[list[str] | None, typer.Option("--model", help="[NAME=]MODEL. Repeat to compare.")] = None,
    start: Annotated[str, typer.Option(help="The frame that the box is in, or mm:ss.")] = "0",
    force: Annotated[bool, typer.Option("--force", help="Replace an existing figure.")] = False,
) -> None:
    """Draw several models' classification maps side by side."""
    from skyfollow.evaluation.contenders import check_names, model_contender
    from skyfollow.evaluation.heatmaps import SUFFIXES, draw_heatmaps, follow_to
    from skyfollow.media.tables import parse_box
    from skyfollow.media.video import Video

    if output.suffix.lower() not in SUFFIXES:
        raise ValueError(f"{output} must end in one of {', '.join(SUFFIXES)}")
    if source.resolve() in (output.resolve(), output.resolve().parent):
        raise ValueError(f"{output} would become part of the input: write it elsewhere")
    if output.exists() and not force:
        raise FileExistsError(f"{output} exists: add --force to replace it")
    contenders, video = [model_contender(model) for model in models or ["default"]], Video(source)
    check_names([contender.name for contender in contenders])
    draw_heatmaps(follow_to(video, parse_box(box), contenders, video.locate(start), map(video.locate, frames)), output)
    print(f"wrote {output}")
