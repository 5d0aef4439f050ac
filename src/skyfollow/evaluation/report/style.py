"""The look that all figures share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke

from skyfollow.box import Box

COLOURS = ("#1f6fd6", "#e8590c", "#12a182", "#c2379b", "#d9a400", "#7048e8", "#27b0d6", "#8c5a3c", "#74a51c", "#596573")
DASHES = ("-", "--", "-.", ":")
INK, FAINT, GRID = "#1c2430", "#667085", "#e4e7ec"
_SETTINGS: Any = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,  # names may hold dollar signs
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.labelcolor": FAINT,
    "axes.edgecolor": "#b8bfca",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": GRID,
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "lines.linewidth": 1.8,
    "legend.edgecolor": GRID,
    "legend.framealpha": 0.9,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 170,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def pen(index: int) -> dict[str, Any]:
    """The colour and dashes of the tracker that was given in this place."""
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index // len(COLOURS) % len(DASHES)]}


def short(name: str) -> str:
    return name if len(name) <= 28 else f"{name[:13]}…{name[-14:]}"


def show_region(axes: Axes, picture: np.ndarray, window: Box) -> None:
    """Show a window of a BGR picture, with the axes in the frame's pixels."""
    x, y = max(int(window.x), 0), max(int(window.y), 0)
    part = picture[y : y + int(window.h) + 2, x : x + int(window.w) + 2, ::-1]
    if part.size:
        axes.imshow(part, extent=(x, x + part.shape[1], y + part.shape[0], y), interpolation="hanning")
    axes.set(xlim=(window.x, window.x + window.w), ylim=(window.y + window.h, window.y), aspect=1)
    axes.set(xticks=[], yticks=[], facecolor=GRID)
    axes.spines[:].set_visible(False)


def outline(axes: Axes, box: Box, **style: Any) -> None:
    halo = [withStroke(linewidth=2.4, foreground="#00000066")]
    axes.add_artist(Rectangle(box[:2], box.w, box.h, fill=False, linewidth=1.5, path_effects=halo, **style))


def caption(axes: Axes, text: str) -> None:
    paper = {"facecolor": "#000000a0", "linewidth": 0, "pad": 2}
    axes.annotate(text, (0, 1), (4, -4), "axes fraction", "offset points", va="top", color="white", size=8, bbox=paper)
