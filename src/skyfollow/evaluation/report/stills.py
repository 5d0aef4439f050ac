"""Frames with every tracker's box on them."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from skyfollow.box import Box
from skyfollow.evaluation.metrics import is_box
from skyfollow.evaluation.report.charts import tracker_key
from skyfollow.evaluation.report.style import INK, caption, outline, pen, short, show_region
from skyfollow.evaluation.scores import Comparison

COLUMNS, ROWS = 4, 4
ASPECT = 16 / 9


def telling_sequences(comparison: Comparison) -> list[int]:
    """Those on which the trackers differ most; for one tracker, its worst."""
    values = np.array([tracker.values("auc") for tracker in comparison.trackers])
    return np.lexsort((values.mean(0), -np.ptp(values, axis=0)))[:ROWS].tolist()


def stills_figure(comparison: Comparison, chosen: list[int]) -> Figure:
    figure = Figure((10, 0.4 + 1.42 * len(chosen)))
    for row, number in zip(figure.subplots(len(chosen), COLUMNS, squeeze=False), chosen, strict=True):
        sequence = comparison.benchmark.sequences[number]
        visible = np.flatnonzero(is_box(sequence.visible_truth))
        indices = visible[np.arange(1, COLUMNS + 1) * (len(visible) - 1) // COLUMNS].tolist()
        for axes, index, frame in zip(row, indices, sequence.frames(indices), strict=True):
            truth = Box(*sequence.truth[index])
            boxes = [Box(*tracker.runs[number].boxes[index]) for tracker in comparison.trackers]
            show_region(axes, frame, _window([truth, *boxes], frame))
            outline(axes, truth, color="white", linestyle=(0, (2, 1.5)), zorder=3)
            for place, box in enumerate(boxes):
                outline(axes, box, **pen(place))
            caption(axes, f"#{index}")
        row[0].set_ylabel(short(sequence.name), fontsize=8 if len(sequence.name) < 20 else 6.5, color=INK)
    halo = [withStroke(linewidth=3, foreground=INK)]
    tracker_key(figure, comparison, {"truth": Line2D([], [], color="white", linestyle=":", path_effects=halo)})
    return figure


def _window(boxes: list[Box], frame: np.ndarray) -> Box:
    """The boxes with some of their surroundings: aerial targets are too small to see in a whole frame."""
    size, array = np.array(frame.shape[1::-1]), np.array(boxes)
    low, high = array[:, :2].min(0).clip(0, size), (array[:, :2] + array[:, 2:]).max(0).clip(0, size)
    needed = np.maximum((high - low) * 1.3, (high - low) + 2.5 * boxes[0].side)
    extent = np.array([1, 1 / ASPECT]) * min(max(needed[0], needed[1] * ASPECT, 200), max(size[0], size[1] * ASPECT))
    spare = size - extent
    corner = np.where(spare > 0, ((low + high - extent) / 2).clip(0, spare.clip(0)), spare / 2)
    return Box(*corner, *extent)
