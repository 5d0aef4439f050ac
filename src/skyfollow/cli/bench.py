"""`skyfollow bench`"""

from pathlib import Path
from typing import Annotated

import typer

from skyfollow.cli.track import Device, Model

PARTS = {"crop": "crop", "network": "network", "identity": "identity", "the rest": "rest", "a frame": "total"}


def command(
    source: Annotated[Path | None, typer.Argument(help="A video or a folder of images; else the demo scene.")] = None,
    box: Annotated[str | None, typer.Option(help="The target in SOURCE's start frame: x,y,w,h in pixels.")] = None,
    start: Annotated[str | None, typer.Option(help="SOURCE's start frame: a number from 0, or mm:ss.")] = None,
    frames: Annotated[int, typer.Option(min=2, help="The most frames to use.")] = 600,
    model: Model = "default",
    device: Device = "cpu",
    threads: Annotated[int, typer.Option(min=1, help="Threads for the network and for OpenCV.")] = 1,
) -> None:
    """Time the tracker: milliseconds a frame, and where they go. Decoding is not timed."""
    import cv2
    import numpy as np

    from skyfollow.demo.probe import ProbedModel
    from skyfollow.demo.timing import scene_clip, time_frames, video_clip
    from skyfollow.media.tables import parse_box
    from skyfollow.runtime.model_file import ModelFile

    if source is None and (box is not None or start is not None):
        raise ValueError("--box and --start need a video: skyfollow bench SOURCE --box x,y,w,h")
    if source is not None and box is None:
        raise ValueError(f"give the target in {source} with --box x,y,w,h")
    cv2.setNumThreads(threads)
    clip = video_clip(source, parse_box(box or ""), start or 0, frames) if source else scene_clip(frames)
    timings = time_frames(ProbedModel(ModelFile.read(model), device, threads), clip)

    def row(name: str, values: np.ndarray, note: str) -> None:
        print(f"{name:<10}{values.mean():>9.2f}{np.percentile(values, 99):>9.2f}{note:>9}")

    print(f"{model} on {device}, {threads} thread{'s' * (threads > 1)}: ", end="")
    print(f"{len(timings.total)} frames of {source or 'the demo scene'}, {1000 / timings.total.mean():.1f} a second")
    print(f"\n{'ms':<10}{'mean':>9}{'99th':>9}{'share':>9}")
    for name, part in PARTS.items():
        values = getattr(timings, part)
        row(name, values, f"{values.sum() / timings.total.sum():.0%}")
    print(f"\n{'by state':<10}{'mean':>9}{'99th':>9}{'frames':>9}")
    for state in dict.fromkeys(timings.states):
        values = timings.total[timings.states == state]
        row(state, values, str(len(values)))
