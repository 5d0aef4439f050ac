"""`skyfollow demo`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from skyfollow.cli.track import Model

FOLDER = Path("skyfollow-demo")


def command(
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the videos and the tracks.")] = FOLDER,
    model: Model = "default",
) -> None:
    """Draw an aerial scene, follow a car through it, and score the result."""
    from rich.console import Console
    from rich.progress import Progress

    from skyfollow.box import Box
    from skyfollow.demo.scene import Scene
    from skyfollow.demo.show import FILM, TRACKED, TRACKS, film, track_film, verdict
    from skyfollow.tracking.tracker import Tracker

    loop, scene, console = Tracker(model).loop, Scene(), Console(stderr=True)
    box = Box(*(round(value, 1) for value in scene.first_box))
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        drawing, tracking = (bar.add_task(name, total=len(scene)) for name in ("drawing", "tracking"))
        film(scene, output / FILM, lambda: bar.advance(drawing))
        rows = track_film(loop, output, box, lambda: bar.advance(tracking))
    print(f"Followed a red car among look-alikes for {len(rows)} frames.", *verdict(scene, rows), sep="\n")
    print(f"\nWatch {output / TRACKED}; the boxes are in {output / TRACKS}. Any video is tracked like this:")
    print(f"  skyfollow track {shlex.quote(str(output / FILM))} --box {','.join(map(str, box))} --video out.mp4")
