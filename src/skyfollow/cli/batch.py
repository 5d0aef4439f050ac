"""`skyfollow batch`"""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from skyfollow.cli.track import Backward, Device, Fps, Label, Model, progress_bar, say


def command(
    jobs: Annotated[Path, typer.Argument(help="A table with a row for each target: source,x,y,w,h[,start,end,name].")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the results. Run again to resume.")],
    formats: Annotated[
        list[str] | None, typer.Option("--format", help="csv (the default), jsonl, mot, cvat or yolo; repeat for more.")
    ] = None,
    video: Annotated[bool, typer.Option("--video", help="Write an annotated MP4 for each job.")] = False,
    backward: Backward = False,
    label: Label = "target",
    force: Annotated[bool, typer.Option("--force", help="Replace outputs of jobs that have changed.")] = False,
    workers: Annotated[int | None, typer.Option(help="Jobs at a time; one for each core unless given.")] = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Ray cluster: host:port, auto or local.")] = None,
    fps: Fps = None,
    model: Model = "default",
    device: Device = "cpu",
) -> None:
    """Track in many recordings, on all cores or on a Ray cluster."""
    from skyfollow.jobs.batch import Batch, BatchSettings
    from skyfollow.parallel import Workers

    pool = Workers(workers, ray, gpus=0 if device == "cpu" else 0.25)
    settings = BatchSettings(tuple(formats or ["csv"]), video, backward, fps, label, model, device, force)
    batch, counts = Batch(jobs, output, settings), Counter[str]()
    with progress_bar() as bar:
        row = bar.add_task("jobs", total=len(batch.jobs))
        for name, status, message in batch.run(pool):
            counts[status] += 1
            bar.advance(row)
            if status == "failed":
                say(f"{name} failed: {message}")
            elif status == "done":
                print(f"{name}: {message}", flush=True)
    print(f"{counts['done']} done, {counts['skipped']} done before, {counts['failed']} failed; results in {output}")
    if counts["failed"]:
        raise typer.Exit(1)
