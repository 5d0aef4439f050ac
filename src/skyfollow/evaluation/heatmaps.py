"""Several models' classification maps side by side, as in figures 5 and 6 of Chen et al. (2023)."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from skyfollow.box import Box
from skyfollow.evaluation.contenders import OurModel
from skyfollow.evaluation.report.style import caption, outline, short, show_region, styled
from skyfollow.media.video import Video
from skyfollow.tracking.result import Look, Result

MOST_FRAMES, MOST_MODELS = 24, 8
SUFFIXES = (".png", ".pdf", ".svg")
COLOUR_MAP = "turbo"


class Moment(NamedTuple):
    index: int  # type: ignore[assignment]
    pixels: np.ndarray
    results: dict[str, Result]  # by model


def follow_to(video: Video, box: Box, models: Sequence[OurModel], start: int, frames: Iterable[int]) -> list[Moment]:
    """Each model tracks on its own from `box` in frame `start`, up to the last of `frames`."""
    wanted = sorted(set(frames))
    if not 1 <= len(wanted) <= MOST_FRAMES or len(models) > MOST_MODELS:
        raise ValueError(f"a figure shows from 1 to {MOST_FRAMES} frames, and at most {MOST_MODELS} models")
    if wanted[0] <= start:
        raise ValueError(f"frame {wanted[0]} has no heat map: choose frames after the start, which is frame {start}")
    trackers, moments = {model.name: model.make() for model in models}, []
    first = video.frame(start)
    for tracker in trackers.values():
        tracker.init(first.pixels, box, first.time)
    for index, time, pixels in video.frames(start + 1, wanted[-1] + 1):
        results = {name: tracker.update(pixels, time) for name, tracker in trackers.items()}
        if index in wanted:
            moments.append(Moment(index, pixels, results))
    if lacking := set(wanted) - {moment.index for moment in moments}:
        raise ValueError(f"the video has no frame {min(lacking)} that decodes")
    return moments


def draw_heatmaps(moments: list[Moment], path: Path) -> None:
    """A row a frame: the search image, each model's map alone, then each map over the image with its box."""
    names = [short(name) for name in moments[0].results]
    titles = ["Search image", *(f"{name}\nmap" for name in names), *(f"{name}\nmap and result" for name in names)]
    with styled():
        figure = Figure((1.75 * len(titles) + 0.9, 1.78 * len(moments) + 0.45))
        grid = figure.subplots(len(moments), len(titles), squeeze=False)
        for row, moment in zip(grid, moments, strict=True):
            _draw_row(row, moment)
        for axes, title in zip(grid[0], titles, strict=True):
            axes.set_title(title, loc="center", fontsize=9)
        scale = ScalarMappable(cmap=COLOUR_MAP)
        figure.colorbar(scale, ax=grid, label="Classification score", shrink=0.8, aspect=12 * len(moments), pad=0.01)
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path)


def _draw_row(row: Sequence[Axes], moment: Moment) -> None:
    results = list(moment.results.values())
    strongest = [max(result.looks, key=lambda look: look.heat.max()) for result in results if result.looks]
    window = _square_around([look.area for look in strongest] + [result.box for result in results])
    show_region(row[0], moment.pixels, window)
    row[0].set_ylabel(f"Frame {moment.index}")
    for place, result in enumerate(results):
        alone, fused = row[1 + place], row[1 + len(results) + place]
        for look in sorted(result.looks, key=lambda look: look.heat.max()):
            _draw_map(alone, look, 1.0)
            _draw_map(fused, look, 0.5)
        show_region(alone, moment.pixels[:0], window)
        alone.set_facecolor(colormaps[COLOUR_MAP](0.0))
        show_region(fused, moment.pixels, window)
        outline(fused, result.box, color="white", linestyle="-" if result.found else ":", zorder=3)
        caption(fused, f"{result.state} {result.score:.2f}")


def _draw_map(axes: Axes, look: Look, opacity: float) -> None:
    x, y, w, h = look.span
    extent = x, x + w, y + h, y
    axes.imshow(look.heat, COLOUR_MAP, vmin=0, vmax=1, extent=extent, alpha=opacity, interpolation="bicubic", zorder=1)


def _square_around(boxes: list[Box]) -> Box:
    array = np.array(boxes)
    low, high = array[:, :2].min(0), (array[:, :2] + array[:, 2:]).max(0)
    (x, y), side = (low + high) / 2, (high - low).max()
    return Box.around(x, y, side, side)
