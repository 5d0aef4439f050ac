"""One self-contained HTML page, and its figures as PNG and PDF."""

import base64
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import jinja2
import numpy as np
from matplotlib.figure import Figure

from skyfollow.evaluation.bootstrap import LEAST_RECORDINGS
from skyfollow.evaluation.metrics import Protocol
from skyfollow.evaluation.report import charts
from skyfollow.evaluation.report.stills import stills_figure, telling_sequences
from skyfollow.evaluation.report.style import pen, styled
from skyfollow.evaluation.scores import MEASURES, Comparison

CURVE_FIGURES = {"success": "auc", "precision": "precision", "norm_precision": "norm_precision"}
OPTIONAL_FIGURES = ("intervals", "attributes", "speed", "frames")
TIMELINE_POINTS = 600
ABSENT = 255


def write_report(comparison: Comparison, folder: Path, show: list[str]) -> None:
    """`show` names the sequences whose frames and overlaps get a figure; without any, telling ones are chosen."""
    sequences, figures, pictures = comparison.benchmark.sequences, folder / "figures", {}
    chosen = [[each.name for each in sequences].index(name) for name in show] or telling_sequences(comparison)
    figures.mkdir(parents=True, exist_ok=True)
    for name in OPTIONAL_FIGURES:  # an earlier report's must not pass for this one's
        for suffix in ("png", "pdf"):
            (figures / f"{name}.{suffix}").unlink(missing_ok=True)
    with styled():
        drawn, no_frames = dict(_charts(comparison, chosen)), None
        try:
            drawn["frames"] = stills_figure(comparison, chosen)
        except (OSError, ValueError) as error:
            no_frames = str(error) if sequences[chosen[0]].source.exists() else "the benchmark's images are not there"
        for name, figure in drawn.items():
            figure.savefig(figures / f"{name}.png")
            figure.set_layout_engine("none")  # it is laid out now, and doing so again would double the time
            figure.savefig(figures / f"{name}.pdf")
            pictures[name] = base64.b64encode((figures / f"{name}.png").read_bytes()).decode()

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    colours = {tracker.name: pen(index)["color"] for index, tracker in enumerate(comparison.trackers)}
    page = environment.get_template("page.html").render(
        comparison=comparison,
        benchmark=comparison.benchmark,
        scores=comparison.summary,
        measures=MEASURES,
        colours=colours,
        pictures=pictures,
        no_frames=no_frames,
        least_recordings=LEAST_RECORDINGS,
        is_official=comparison.protocol is Protocol.OFFICIAL,
        frames=sum(len(sequence.truth) for sequence in sequences),
        version=version("skyfollow"),
        timelines={
            "first": chosen[0],
            "absent": ABSENT,
            "colours": list(colours.values()),
            "overlaps": [[_timeline(overlap) for overlap in tracker.overlaps] for tracker in comparison.trackers],
        },
    )
    (folder / "report.html").write_text(page, "utf-8", "replace")


def _charts(comparison: Comparison, chosen: list[int]) -> Iterator[tuple[str, Figure]]:
    for name, measure in CURVE_FIGURES.items():
        yield name, charts.curve_plot(comparison, measure)
    yield "long_term", charts.long_term_plot(comparison)
    yield "overlap", charts.overlap_plot(comparison, chosen)
    if comparison.estimate(comparison.trackers[0], "auc").interval:
        yield "intervals", charts.interval_plot(comparison)
    if len(comparison.attributes) >= 3:
        yield "attributes", charts.attribute_radar(comparison)
    if any(tracker.fps for tracker in comparison.trackers):
        yield "speed", charts.speed_plot(comparison)


def _timeline(overlap: np.ndarray) -> str:
    """Overlap in percent, a byte for each stretch of frames."""
    starts = np.linspace(0, len(overlap), min(len(overlap), TIMELINE_POINTS), endpoint=False).astype(int)
    sums, counts = np.add.reduceat(np.nan_to_num(overlap), starts), np.add.reduceat(np.isfinite(overlap) * 1, starts)
    levels = np.where(counts, (100 * sums / counts.clip(1)).round(), ABSENT)
    return base64.b64encode(levels.astype(np.uint8).tobytes()).decode()
