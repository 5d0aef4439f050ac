"""Annotated images and videos, read where they lie. Nothing is decoded until a sample needs it."""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff"}


@dataclass(frozen=True)
class Photo:
    """A still image with boxes [N,4]: x, y, w, h as fractions of the image's size."""

    name: str
    image: Path
    boxes: np.ndarray


@dataclass(frozen=True)
class Clip:
    """One object through one or more frames. Each frame has a mask file, or a polygon [N,2] in 0-based pixels."""

    name: str
    frames: Sequence[Path]
    outlines: Sequence[Path | np.ndarray]


Record = Photo | Clip


def read_image(path: Path, flags: int = cv2.IMREAD_COLOR) -> np.ndarray:
    image = cv2.imdecode(np.fromfile(path, np.uint8), flags) if path.stat().st_size else None
    if image is None:
        raise ValueError(f"{path} is not an image that can be read")
    return image


def images_under(folder: Path) -> list[Path]:
    found = (p for p in folder.rglob("*") if p.suffix.lower() in IMAGE_SUFFIXES and not p.name.startswith("."))
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path).lower()))


def number_rows(path: Path) -> list[list[float]]:
    rows = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        try:
            rows.append([float(value) for value in re.split(r"[,;\s]+", line.strip()) if value])
        except ValueError:
            raise ValueError(f"{path}, line {number}: expected numbers, found {line!r}") from None
    return [row for row in rows if row]


def box_outline(x: float, y: float, w: float, h: float) -> np.ndarray:
    return rounded(np.array([(x, y), (x + w, y), (x + w, y + h), (x, y + h)], np.float32))


def rounded(corners: np.ndarray) -> np.ndarray:
    """Cut a quadrilateral's corners, so that its bounds grow under rotation about as a real object's do."""
    return np.concatenate([0.82 * corners + 0.18 * np.roll(corners, step, 0) for step in (1, -1)]).astype(np.float32)


def read_yolo(root: Path) -> Iterator[Photo]:
    """`images/…/a.jpg` with `labels/…/a.txt`, at any depth; a row is a class and a box or a polygon."""
    for image in images_under(root):
        parts = ["labels" if part == "images" else part for part in image.relative_to(root).parts]
        label = root.joinpath(*parts).with_suffix(".txt")
        if label.exists() and (rows := number_rows(label)):
            yield Photo(image.stem, image, np.array([_yolo_box(row, label) for row in rows], np.float32))


def _yolo_box(row: list[float], label: Path) -> list[float]:
    if len(row) < 5:
        raise ValueError(f"{label}: a row needs a class and four numbers, found {len(row)} values")
    if len(row) <= 6:
        return [row[1] - row[3] / 2, row[2] - row[4] / 2, row[3], row[4]]
    points = np.reshape(row[1 : 1 + (len(row) - 1) // 2 * 2], (-1, 2))
    return [*points.min(0), *np.ptp(points, axis=0)]


def read_voc(root: Path) -> Iterator[Photo]:
    """`Annotations/a.xml`, with the image `a.*` anywhere under the root but a segmentation folder."""
    images = {path.stem: path for path in images_under(root) if not path.parent.name.startswith("Segmentation")}
    for path in sorted(root.glob("Annotations/*.xml")):
        try:
            tree = ElementTree.parse(path)
            size = [float(tree.findtext(f"size/{side}", "")) for side in ("width", "height")]
            edges = ("xmin", "ymin", "xmax", "ymax")
            rows = [[float(box.findtext(edge, "")) for edge in edges] for box in tree.iterfind("object/bndbox")]
        except (ElementTree.ParseError, ValueError) as error:
            raise ValueError(f"{path} is not a VOC annotation: {error}") from None
        if rows and path.stem in images:
            corners = (np.array(rows, np.float32) - [1, 1, 0, 0]) / np.tile(size, 2)
            yield Photo(path.stem, images[path.stem], np.c_[corners[:, :2], corners[:, 2:] - corners[:, :2]])


def _masked(root: Path) -> Iterator[tuple[Path, Path]]:
    images, masks = ("JPEGImages", "Annotations") if (root / "JPEGImages").is_dir() else ("images", "masks")
    for image in images_under(root / images):
        mask = (root / masks / image.relative_to(root / images)).with_suffix(".png")
        if mask.exists():
            yield image, mask


def read_masks(root: Path) -> Iterator[Clip]:
    """`images/a.jpg` with `masks/a.png`: one object an image."""
    return (Clip(image.stem, [image], [mask]) for image, mask in _masked(root))


def read_mask_videos(root: Path) -> Iterator[Clip]:
    """As `read_masks`, or as DAVIS, with a folder a video."""
    videos: dict[Path, list[tuple[Path, Path]]] = {}
    for image, mask in _masked(root):
        videos.setdefault(image.parent, []).append((image, mask))
    for folder, pairs in videos.items():
        yield Clip(folder.name, [image for image, _ in pairs], [mask for _, mask in pairs])


def read_sequences(root: Path) -> Iterator[Clip]:
    """A folder a video, with its frames and `groundtruth*.txt`, as OTB, VOT and TLP have them."""
    for truth in sorted(root.rglob("groundtruth*.txt")):
        frames, outlines = images_under(truth.parent), [_outline(row, truth) for row in number_rows(truth)]
        if len(frames) == len(outlines) + 1 and not frames[0].stem.strip("0"):
            frames = frames[1:]  # a spare frame 0
        if len(frames) != len(outlines):
            raise ValueError(f"{truth} has {len(outlines)} rows for {len(frames)} frames")
        seen = [(frame, outline) for frame, outline in zip(frames, outlines, strict=True) if outline is not None]
        if seen:
            yield Clip(truth.parent.name, [frame for frame, _ in seen], [outline for _, outline in seen])


def _outline(row: list[float], truth: Path) -> np.ndarray | None:
    match row:
        case [x, y, w, h] | [_, x, y, w, h, 0]:
            return box_outline(x - 1, y - 1, w, h) if w > 0 and h > 0 else None
        case [_, _, _, _, _, 1]:  # TLP marks a frame without the target
            return None
        case [_, _, _, _, _, _, _, _]:
            return rounded(np.reshape(row, (4, 2))) if np.isfinite(row).all() else None
    raise ValueError(f"{truth}: a row is x,y,w,h, or frame,x,y,w,h,lost, or four corners; found {len(row)} values")


LAYOUTS: dict[str, Callable[[Path], Iterator[Record]]] = {
    "yolo": read_yolo,
    "voc": read_voc,
    "masks": read_masks,
    "mask-videos": read_mask_videos,
    "sequences": read_sequences,
}


def read_records(layout: str, root: Path) -> list[Record]:
    if layout not in LAYOUTS:
        raise ValueError(f"unknown data layout {layout!r}: choose from {', '.join(LAYOUTS)}")
    if not root.exists():
        raise FileNotFoundError(f"{root} does not exist")
    records = list(LAYOUTS[layout](root))
    if not records:
        raise ValueError(f"{root} holds no annotated images in the {layout} layout")
    return records


def split(records: list[Record], share: float) -> tuple[list[Record], list[Record]]:
    """Training and validation records. A name decides its side, so a video is never on both."""
    names = sorted({record.name for record in records}, key=lambda name: zlib.crc32(name.encode()))
    held = set(names[: min(max(round(share * len(names)), 1), len(names) - 1)])
    return [r for r in records if r.name not in held], [r for r in records if r.name in held]
