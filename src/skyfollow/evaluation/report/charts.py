"""The report's plots of scores."""

import textwrap
from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter

from skyfollow.evaluation.metrics import OVERLAPS, PIXELS, READ_AT, SHARES
from skyfollow.evaluation.report.style import FAINT, GRID, pen, short
from skyfollow.evaluation.scores import MEASURES, Comparison, Scored

# measure: its curve, the thresholds, and their label
_CURVES = {
    "auc": ("success", OVERLAPS, "Overlap threshold"),
    "precision": ("precisions", PIXELS, "Centre error threshold (px)"),
    "norm_precision": ("norm_precisions", SHARES, "Centre error threshold (share of the box)"),
}


def curve_plot(comparison: Comparison, measure: str) -> Figure:
    curve, thresholds, label = _CURVES[measure]
    figure, axes = _plot(f"{MEASURES[measure]}\n{short(comparison.benchmark.title)}", label, "Frames (%)")
    for index, tracker in enumerate(comparison.trackers):
        axes.plot(thresholds, getattr(tracker.overall, curve), clip_on=False, **pen(index))
    if measure != "auc":
        axes.axvline(thresholds[READ_AT], color=FAINT, linewidth=0.8, linestyle=":")
    axes.set(xlim=(0, thresholds[-1]), ylim=(0, 100))
    corner = "lower left" if measure == "auc" else "lower right"
    _legend(axes, comparison, lambda tracker: getattr(tracker.overall, measure), corner)
    return figure


def long_term_plot(comparison: Comparison) -> Figure:
    figure, axes = _plot("Long-term precision and recall", "Recall (%)", "Precision (%)")
    recall = np.linspace(1, 100, 200)
    for level in (20, 40, 60, 80):
        reach = recall[2 * recall > level]
        axes.plot(reach, level * reach / (2 * reach - level), color="#cdd3dc", linewidth=0.8, linestyle=":")
        axes.text(99, level * 100 / (200 - level) + 1.5, f"F {level}", color=FAINT, fontsize=7, ha="right")
    for index, tracker in enumerate(comparison.trackers):
        figures, best = tracker.long_term, tracker.long_term.best
        axes.plot(figures.recalls, figures.precisions, **pen(index))
        axes.plot(best["recall"], best["precision"], "o", color=pen(index)["color"], markeredgecolor="white", ms=7)
    axes.set(xlim=(0, 100), ylim=(0, 100))
    _legend(axes, comparison, lambda tracker: tracker.long_term.best["f_score"], "lower left")
    return figure


def speed_plot(comparison: Comparison) -> Figure:
    figure, axes = _plot("Success against speed", "Frames a second", "Success (%)")
    rates = [tracker.fps for tracker in comparison.trackers if tracker.fps]
    for index, tracker in enumerate(comparison.trackers):
        if tracker.fps:
            axes.plot(tracker.fps, tracker.overall.auc, "o", color=pen(index)["color"], markeredgecolor="white", ms=9)
    axes.set(xscale="log", xlim=(min(rates) / 2.5, max(rates) * 2.5), ylim=(0, 100))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if max(rates) < 30 * min(rates) else (1,)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    _legend(axes, comparison, lambda tracker: tracker.fps, "best")
    return figure


def interval_plot(comparison: Comparison) -> Figure:
    ranked = comparison.ranked
    figure = Figure((8.4 if len(ranked) > 1 else 4.2, 1.15 + 0.32 * len(ranked)))
    panels = figure.subplots(1, min(len(ranked), 2), sharey=True, squeeze=False, gridspec_kw={"wspace": 0.08})[0]
    for axes, leader in zip(panels, (None, ranked[0]), strict=False):
        for row, tracker in enumerate(ranked):
            mean, interval = comparison.estimate(tracker, "auc", leader)
            colour = pen(comparison.trackers.index(tracker))["color"]
            axes.plot(interval or [mean] * 2, [row] * 2, color=colour, linewidth=5, alpha=0.35, solid_capstyle="round")
            axes.plot(mean, row, "o", color=colour)
        axes.set(title=f"Difference from {short(leader.name)}" if leader else "Success", xlabel="Points")
        axes.grid(False, axis="y")
        axes.tick_params(axis="y", length=0)
        if leader:
            axes.axvline(0, color=FAINT, linewidth=0.8)
    panels[0].set_yticks(range(len(ranked)), [short(tracker.name) for tracker in ranked])
    panels[0].set(ylim=(len(ranked) - 0.4, -0.6), xlabel="%")
    return figure


def attribute_radar(comparison: Comparison) -> Figure:
    figure = Figure((5.6, 5.4))
    axes, masks = figure.add_subplot(polar=True), comparison.attributes
    angles = np.pi / 2 - np.linspace(0, 2 * np.pi, len(masks) + 1)
    values = np.array([[each.over(mask)["auc"] for mask in masks.values()] for each in comparison.trackers])
    for index, row in enumerate(values):
        axes.plot(angles, np.r_[row, row[0]], marker="o", markersize=3.5, **pen(index))
        axes.fill(angles, np.r_[row, row[0]], color=pen(index)["color"], alpha=0.1 / len(values))
    low, high = max(values.min() // 10 * 10 - 10, 0), min(values.max() // 10 * 10 + 10, 100)
    axes.set_xticks(angles[:-1] % (2 * np.pi), [textwrap.fill(name, 13) for name in masks], fontsize=8)
    for label, angle in zip(axes.get_xticklabels(), angles, strict=False):
        label.set_horizontalalignment(("right", "center", "left")[int(np.sign(np.cos(angle).round(2))) + 1])
    axes.set(ylim=(low, high), yticks=np.arange(low + 10, high + 1, 10), rlabel_position=90 - 180 / len(masks))
    axes.tick_params(axis="y", labelsize=7)
    axes.spines["polar"].set_color(GRID)
    axes.set_title("Success by attribute (%)", loc="center", pad=14)
    tracker_key(figure, comparison)
    return figure


def overlap_plot(comparison: Comparison, chosen: list[int]) -> Figure:
    figure = Figure((10, 0.7 + 1.3 * len(chosen)))
    for axes, number in zip(figure.subplots(len(chosen), squeeze=False)[:, 0], chosen, strict=True):
        for index, tracker in enumerate(comparison.trackers):
            axes.plot(tracker.overlaps[number], linewidth=1, **pen(index))
        absent = np.isnan(comparison.trackers[0].overlaps[number])
        axes.fill_between(range(len(absent)), 0, 1, where=absent.tolist(), color=GRID, linewidth=0, step="mid")
        axes.set(title=comparison.benchmark.sequences[number].name, ylabel="Overlap", yticks=(0, 0.5, 1))
        axes.set(xlim=(0, max(len(absent) - 1, 1)), ylim=(-0.02, 1.02))
    axes.set_xlabel("Frame")
    tracker_key(figure, comparison)
    return figure


def tracker_key(figure: Figure, comparison: Comparison, extra: dict[str, Line2D] | None = None) -> None:
    keys = [(short(each.name), Line2D([], [], **pen(index))) for index, each in enumerate(comparison.trackers)]
    names, lines = zip(*(extra or {}).items(), *keys, strict=True)
    columns = max(int(figure.get_figwidth() / (0.65 + 0.07 * max(map(len, names)))), 1)  # in inches
    figure.set_figheight(figure.get_figheight() + 0.2 * ((len(names) - 1) // columns))
    figure.legend(lines, names, loc="outside lower center", ncols=columns, frameon=False)


def _plot(title: str, across: str, up: str) -> tuple[Figure, Axes]:
    figure = Figure((4.2, 3.5))
    return figure, figure.add_subplot(title=title, xlabel=across, ylabel=up)


def _legend(axes: Axes, comparison: Comparison, value: Callable[[Scored], float | None], corner: str) -> None:
    """Best first, each with its figure, as the field's plots have it. A long one goes beside the plot."""
    rows = [(v, index, each.name) for index, each in enumerate(comparison.trackers) if (v := value(each)) is not None]
    rows.sort(key=lambda row: -row[0])
    lines = [Line2D([], [], **pen(index)) for _, index, _ in rows]
    labels = [f"{short(name)} [{figure:.1f}]" for figure, _, name in rows]
    place: dict = {"loc": corner}
    if len(rows) > 6:
        columns = 1 + (len(rows) - 1) // 16
        place = {"loc": "upper left", "bbox_to_anchor": (1.02, 1), "ncols": columns, "frameon": False}
        axes.figure.set_figwidth(4.2 + 2 * columns)  # type: ignore[union-attr]
    axes.legend(lines, labels, fontsize=8, **place)
