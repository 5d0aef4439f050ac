"""Results drawn on a frame: the box and its state, the look-alikes that lost, and the classification map."""

from collections.abc import Mapping

import cv2
import numpy as np

from skyfollow.box import Box
from skyfollow.runtime.crops import to_bgr
from skyfollow.tracking.result import Look, Result, State

Colour = tuple[int, int, int]  # BGR
STATE_COLOURS: dict[State, Colour] = {
    State.TRACKING: (90, 230, 60),
    State.OCCLUDED: (0, 200, 255),
    State.LOST: (90, 90, 255),
}
REJECTED: Colour = (255, 200, 130)
LEAST_MATCH = 0.25  # a weaker candidate is clutter rather than a look-alike
MOST_REJECTED = 4  # drawn for each target
HEAT_OPACITY = 0.55
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def annotated(
    pixels: np.ndarray,
    results: Result | Mapping[int, Result],
    heatmap: bool = False,
    names: Mapping[int, str] | None = None,
) -> np.ndarray:
    """A BGR copy of the frame that shows one result, or several by their ids."""
    canvas = to_bgr(pixels).copy()
    by_id = {1: results} if isinstance(results, Result) else results
    for result in by_id.values():
        for look in result.looks if heatmap else ():
            draw_heat(canvas, look)
    targets = [result.box for result in by_id.values() if result.found]
    for result in by_id.values():
        rivals = [c for c in result.candidates if c.match >= LEAST_MATCH and all(c.box.iou(b) < 0.3 for b in targets)]
        for rival in sorted(rivals, key=lambda rival: -rival.match)[:MOST_REJECTED]:
            draw_box(canvas, rival.box, REJECTED, rival.reason, faint=True)
    for number, result in by_id.items():
        name = (names or {}).get(number, str(number) if len(by_id) > 1 else "")
        label = f"{name} {result.state} {result.score:.2f}".lstrip()
        draw_box(canvas, result.box, STATE_COLOURS[result.state], label, corners_only=not result.found)
    return canvas


def draw_box(
    canvas: np.ndarray, box: Box, colour: Colour, label: str = "", faint: bool = False, corners_only: bool = False
) -> None:
    """Draw in place, in lines and letters that grow with the frame. A faint box has its label below it."""
    unit = max(min(canvas.shape[:2]) / 720, 0.7)
    line = max(round(unit * (1 if faint else 2)), 1 if faint else 2)
    left, top, right, bottom = (round(edge) for edge in (box.x, box.y, box.x + box.w, box.y + box.h))
    if corners_only:
        across, down = (right - left) // 4, (bottom - top) // 4
        corners = [
            np.array([(x + dx, y), (x, y), (x, y + dy)], np.int32)
            for x, dx in ((left, across), (right, -across))
            for y, dy in ((top, down), (bottom, -down))
        ]
        cv2.polylines(canvas, corners, False, colour, line)
    else:
        cv2.rectangle(canvas, (left, top), (right, bottom), colour, line)
    if label:
        scale, stroke, margin = unit * (0.45 if faint else 0.55), max(round(unit), 1), round(3 * unit)
        (width, height), _ = cv2.getTextSize(label, _FONT, scale, stroke)
        width, height = width + 2 * margin, height + 2 * margin
        x = max(min(left, canvas.shape[1] - width), 0)
        y = max(min(bottom + line if faint or top < height else top - height - line, canvas.shape[0] - height), 0)
        paper, ink = ((40, 40, 40), colour) if faint else (colour, (0, 0, 0))
        cv2.rectangle(canvas, (x, y), (x + width, y + height), paper, cv2.FILLED)
        cv2.putText(canvas, label, (x + margin, y + height - margin - 1), _FONT, scale, ink, stroke, cv2.LINE_AA)


def draw_heat(canvas: np.ndarray, look: Look) -> None:
    """Blend a classification map, blue at 0 and red at 1, over the part of the frame that it spans."""
    span, (rows, columns) = look.span, look.heat.shape
    left, top = max(round(span.x), 0), max(round(span.y), 0)
    region = canvas[top : max(round(span.y + span.h), 0), left : max(round(span.x + span.w), 0)]
    if not region.size:
        return
    x, y = span.w / columns, span.h / rows
    matrix = np.array([[x, 0, span.x - left + (x - 1) / 2], [0, y, span.y - top + (y - 1) / 2]])
    levels = (np.clip(look.heat, 0, 1) * 255).astype(np.uint8)
    heat = cv2.warpAffine(levels, matrix, region.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    region[:] = cv2.addWeighted(region, 1 - HEAT_OPACITY, cv2.applyColorMap(heat, cv2.COLORMAP_JET), HEAT_OPACITY, 0)
