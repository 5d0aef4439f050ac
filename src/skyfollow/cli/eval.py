"""`skyfollow eval`"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skyfollow.evaluation.metrics import Protocol

if TYPE_CHECKING:
    from skyfollow.evaluation.scores import Comparison

BenchmarkName = Annotated[
    str, typer.Argument(help="uav123, uav123-10fps, uav20l, dtb70, uavdt, visdrone, got10k, lasot or folder.")
]
Root = Annotated[Path, typer.Argument(help="The benchmark's folder, as it was downloaded.")]
ProtocolChoice = Annotated[Protocol | None, typer.Option(help="The scoring rules. The benchmark's own by default.")]
Only = Annotated[list[str] | None, typer.Option(help="Use only the sequences that match: 'car*'.")]
WorkerCount = Annotated[
    int | None, typer.Option("--workers", min=1, help="Sequences at a time. One a core by default.")
]
RayAddress = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Track on a Ray cluster: host:port, auto or local.")
]


def command(
    benchmark: BenchmarkName,
    root: Root,
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the report. Run again to resume.")],
    models: Annotated[list[str] | None, typer.Option("--model", help="A shipped model or a model file.")] = None,
    trackers: Annotated[list[str] | None, typer.Option("--tracker", help="module:Class, or opencv:KIND.")] = None,
    results: Annotated[list[str] | None, typer.Option(help="A folder of another toolkit's results.")] = None,
    protocol: ProtocolChoice = None,
    only: Only = None,
    show: Annotated[list[str] | None, typer.Option(help="A sequence whose frames the report shows.")] = None,
    matlab: Annotated[bool, typer.Option("--matlab", help="Also write .mat results for MATLAB toolkits.")] = False,
    device: Annotated[str, typer.Option(help="For models: cpu, cuda or tensorrt.")] = "cpu",
    count: WorkerCount = None,
    ray: RayAddress = None,
) -> None:
    """Score trackers on a benchmark, and write a report. Put NAME= before a model, tracker or folder to rename it."""
    os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")  # its networks warn on every sequence
    from skyfollow.evaluation.contenders import check_names, model_contender, split_name, tracker_contender
    from skyfollow.evaluation.evaluate import evaluate
    from skyfollow.evaluation.loading import load_benchmark
    from skyfollow.parallel import Workers

    contenders = [model_contender(model, device) for model in models or ([] if trackers or results else ["default"])]
    everyone = [*contenders, *map(tracker_contender, trackers or [])]
    places = [(name, Path(folder).expanduser().absolute()) for name, folder in map(split_name, results or [])]
    folders = [(name or (folder.resolve() if folder.name == ".." else folder).name, folder) for name, folder in places]
    check_names([*(contender.name for contender in everyone), *(name for name, _ in folders)])
    loaded = load_benchmark(benchmark, root, only or ())
    workers = Workers(count, ray, gpus=0 if device == "cpu" else 0.25)
    with progress_bar() as show_progress:
        comparison = evaluate(
            loaded,
            output,
            everyone,
            dict(folders),
            protocol=protocol,
            workers=workers,
            show=show or (),
            matlab=matlab,
            progress=lambda done, total: show_progress("tracking", done, total),
        )
    for note in loaded.notes:
        print(note)
    if comparison is None:
        zips = ", ".join(str(output / f"{contender.name}.zip") for contender in everyone)
        print(f"this split's truth is withheld: submit {zips} to {loaded.title}'s server")
    else:
        _print_table(comparison)
        print(f"wrote {output / 'report.html'} and {output / 'scores.json'}")


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), transient=True) as bar:
        row = bar.add_task("reading", total=None)
        yield lambda doing, done, total: bar.update(row, description=doing, completed=done, total=total)


def _print_table(comparison: "Comparison") -> None:
    benchmark, rows = comparison.benchmark, comparison.summary
    print(f"{benchmark.title}: {len(benchmark.sequences)} sequences, {comparison.protocol} protocol")
    headings = {"auc": "success", "precision": "precision", "norm_precision": "normalised", "fps": "frames/s"}
    headings |= {"ao": "AO", "sr50": "SR 0.50", "sr75": "SR 0.75"} if benchmark.name == "got10k" else {}
    width = max(map(len, rows))
    print(" " * width, *(f"{heading:>11}" for heading in headings.values()))
    for name, row in rows.items():
        print(name.ljust(width), *("-".rjust(11) if row[key] is None else f"{row[key]:11.2f}" for key in headings))
