"""The whole of `skyfollow eval`: run, read, score and report."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from skyfollow.evaluation.benchmark import Benchmark
from skyfollow.evaluation.contenders import Contender, check_names
from skyfollow.evaluation.metrics import Protocol
from skyfollow.evaluation.report import write_report
from skyfollow.evaluation.result_files import read_results, write_matlab, write_submission
from skyfollow.evaluation.running import run_missing
from skyfollow.evaluation.scores import Comparison, score_tracker
from skyfollow.parallel import Workers


def evaluate(
    benchmark: Benchmark,
    output: Path,
    contenders: Iterable[Contender] = (),
    results: Mapping[str, Path] | None = None,
    *,
    protocol: Protocol | None = None,
    workers: Workers | None = None,
    show: Iterable[str] = (),
    matlab: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Comparison | None:
    """Run the contenders, add the named folders of `results`, and write scores.json and report.html into `output`.

    A test split cannot be scored here: it gets `<name>.zip` for its server, and None is returned.
    """
    contenders, results, show = list(contenders), results or {}, list(show)
    check_names([*(contender.name for contender in contenders), *results])
    if unknown := set(show) - {sequence.name for sequence in benchmark.sequences}:
        raise ValueError(f"cannot show {', '.join(sorted(unknown))}: {benchmark.title} has no such sequence")
    if results and benchmark.is_withheld:
        raise ValueError(f"this split of {benchmark.title} has no public truth: only its server can score results")
    given = {name: read_results(folder, benchmark) for name, folder in results.items()}
    workers = workers or Workers()
    if not workers.ray:  # a cluster may have devices that this machine lacks
        for contender in contenders:
            contender.make()

    folder, identities = output / "results" / benchmark.name, {each.name: each.identity() for each in contenders}
    run_missing(contenders, benchmark, folder, workers, progress)
    if benchmark.is_withheld or benchmark.name == "got10k":
        for contender in contenders:
            write_submission(folder / contender.name, benchmark, output / f"{contender.name}.zip")
    if benchmark.is_withheld:
        return None

    runs = {contender.name: read_results(folder / contender.name, benchmark) for contender in contenders} | given
    protocol, foreign = Protocol(protocol or benchmark.protocol), {"source": "results folder"}
    scored = [score_tracker(name, identities.get(name, foreign), runs[name], benchmark, protocol) for name in runs]
    comparison = Comparison(benchmark, protocol, scored)
    output.mkdir(parents=True, exist_ok=True)
    (output / "scores.json").write_text(json.dumps(comparison.summary, indent=1) + "\n")
    for tracker in scored if matlab else ():
        for sequence, run in zip(benchmark.sequences, tracker.runs, strict=True):
            write_matlab(output / "matlab" / benchmark.name / tracker.name, sequence, run)
    write_report(comparison, output, show)
    return comparison
