"""Readers of annotated still images: YOLO, VOC, COCO and folders of masks."""

import json
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from skyfollow.training.datasets import Clip, Photo, images_under, number_rows

EDGES = ("xmin", "ymin", "xmax", "ymax")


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
    if not all(-1 <= value <= 2 for value in row[1:5]):
        raise ValueError(f"{label}: a box is given in fractions of the image's size, found {row[1:5]}")
    if len(row) <= 6:
        return [row[1] - row[3] / 2, row[2] - row[4] / 2, row[3], row[4]]
    points = np.reshape(row[1 : 1 + (len(row) - 1) // 2 * 2], (-1, 2))
    return [*points.min(0), *np.ptp(points, axis=0)]


def read_voc(root: Path) -> Iterator[Photo]:
    """`Annotations/a.xml`, with the image `a.*` anywhere under the root but a segmentation folder."""
    images = {path.stem: path for path in images_under(root) if not path.parent.name.startswith("Segmentation")}
    for path in sorted(root.glob("Annotations/[!.]*.xml")):
        try:
            tree = ElementTree.parse(path)
            size = [float(tree.findtext(f"size/{side}", "")) for side in ("width", "height")]
            rows = [[float(box.findtext(edge, "")) for edge in EDGES] for box in tree.iterfind("object/bndbox")]
        except (ElementTree.ParseError, ValueError) as error:
            raise ValueError(f"{path} is not a VOC annotation: {error}") from None
        if not min(size) > 0:
            raise ValueError(f"{path} gives the image's size as {size[0]:g}×{size[1]:g}")
        if rows and path.stem in images:
            corners = (np.array(rows, np.float32) - [1, 1, 0, 0]) / np.tile(size, 2)
            yield Photo(path.stem, images[path.stem], np.c_[corners[:, :2], corners[:, 2:] - corners[:, :2]])


def read_coco(root: Path) -> Iterator[Photo]:
    """A JSON file, or a folder with `annotations/instances_train*.json`. Crowds are left out."""
    files = [root] if root.is_file() else sorted(root.glob("annotations/instances_train*.json"))
    if not files:
        raise FileNotFoundError(f"{root} has no annotations/instances_train*.json: give the JSON file as the path")
    path, boxes = files[-1], dict[int, list[list[float]]]()  # train2017 holds all of train2014
    try:
        content = json.loads(path.read_bytes(), object_hook=_without_outline)
        for annotation in content["annotations"]:
            if not annotation.get("iscrowd"):
                boxes.setdefault(annotation["image_id"], []).append(annotation["bbox"])
        found = {
            image["file_name"]: np.array(boxes[image["id"]], np.float32) / ([image["width"], image["height"]] * 2)
            for image in content["images"]
            if image["id"] in boxes
        }
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is not a COCO annotation file: it lacks or misstates {error}") from None
    part, top, first = path.stem.removeprefix("instances_"), path.parent.parent, next(iter(found), "")
    folders = top / part, top / "images" / part, path.parent, top / "images"
    folder = next((folder for folder in folders if (folder / first).exists()), None)
    if folder is None:
        raise FileNotFoundError(f"{path} names {first}, which is in none of {', '.join(map(str, folders))}")
    return (Photo(Path(name).stem, folder / name, fractions) for name, fractions in found.items())


def _without_outline(entry: dict) -> dict:
    entry.pop("segmentation", None)  # most of the file, and gigabytes as Python objects
    return entry


def masked_images(root: Path) -> Iterator[tuple[Path, Path]]:
    images, masks = ("JPEGImages", "Annotations") if (root / "JPEGImages").is_dir() else ("images", "masks")
    for image in images_under(root / images):
        mask = (root / masks / image.relative_to(root / images)).with_suffix(".png")
        if mask.exists():
            yield image, mask


def read_masks(root: Path) -> Iterator[Clip]:
    """`images/a.jpg` with `masks/a.png`: one object an image."""
    return (Clip(image.stem, [image], [mask]) for image, mask in masked_images(root))
