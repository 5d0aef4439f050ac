"""A model as the tracking loop sees it: make a template, search crops, describe boxes."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from skyfollow.box import Box
from skyfollow.runtime.batching import ON_CPU, ON_GPU
from skyfollow.runtime.crops import Crop, CropRule, cut, to_bgr
from skyfollow.runtime.graph import Graph
from skyfollow.runtime.model_file import ModelFile, locate

STRIDE = 8  # pixels from one cell of a response, or of a feature map, to the next


class Response(NamedTuple):
    """The network's answer for one crop. A is the number of boxes a cell: 1, or its anchors."""

    crop: Crop
    pixels: np.ndarray  # [S,S,3]
    scores: np.ndarray  # [H,W,A], 0 to 1
    boxes: np.ndarray  # [H,W,A,4], corners in the crop's pixels
    extras: dict[str, np.ndarray]  # the graph's further outputs, each with a batch axis of 1


class Description(NamedTuple):
    templates: np.ndarray | None  # [N,…]; None where a template costs a pass of its own
    identities: np.ndarray | None  # [N,D], of unit length; None where the model has no embedder


class Model:
    """Holds no state about any target, so trackers in any number of threads can share one."""

    def __init__(self, file: ModelFile, device: str = "cpu", threads: int = 1) -> None:
        if not isinstance(threads, int) or threads < 1:
            raise ValueError(f"threads must be a whole number of at least 1, not {threads!r}")
        members, self.device, self._batching = file.members, device, ON_CPU if device == "cpu" else ON_GPU
        if "search.onnx" not in members and "embed.onnx" in members:
            raise ValueError("the model holds only an embedder: join it with `skyfollow import MODEL --embedder FILE`")
        search = "search.int8.onnx" if device == "cpu" and "search.int8.onnx" in members else "search.onnx"
        self._describe, self._template, self._embed = (  # describing is too little work to send to a GPU
            Graph(members[name], where, threads) if name in members else None
            for name, where in (("describe.onnx", "cpu"), ("template.onnx", device), ("embed.onnx", device))
        )
        try:
            self._search = Graph(members[search], device, threads)
            self.crop = CropRule(**file.settings["crop"])
            self.rule: dict[str, Any] = file.settings["rule"]
        except (KeyError, TypeError) as error:
            raise ValueError(f"the model file cannot track: it lacks or misstates {error}") from None
        session = self._search.session(batch=1, side=self.crop.side)
        self._extras = [output.name for output in session.get_outputs()[2:]]
        self._prepared: set[int] = set()
        self._blank = np.zeros(session.get_inputs()[1].shape[1:], np.float32)

    def prepare(self, sides: Sequence[int]) -> None:
        """Open and run what crops of these sides need, so that no frame has to wait for it."""
        frame = np.zeros((8, 8, 3), np.uint8)
        for side in set(sides) - self._prepared:
            (response,) = self.search(frame, [Crop(4, 4, 1, side)], [self._blank])
            self.describe(frame, response, [Box(0, 0, 8, 8)])
            self._prepared.add(side)

    def template(self, frame: np.ndarray, box: Box) -> np.ndarray:
        if self._template is not None:
            side = self._template.session(batch=1).get_inputs()[0].shape[1]
            pixels = cut(frame, self.crop.around(box, side), self._fill(frame), self.crop.sharpen)
            return self._template.run({"image": pixels[None]}, batch=1)[0][0]
        templates = self.describe(frame, self.search(frame, [self.crop.around(box)], [self._blank])[0], [box]).templates
        if templates is None:
            raise ValueError("the model file cannot track: it has no graph that makes a template")
        return templates[0]

    def search(self, frame: np.ndarray, crops: Sequence[Crop], templates: Sequence[np.ndarray]) -> list[Response]:
        """Search each crop for its template. Crops of one size run together."""
        fill, responses = self._fill(frame), {}
        for batch in self._batching.split([crop.side for crop in crops]):
            images = self._batching.stack([cut(frame, crops[index], fill, self.crop.sharpen) for index in batch])
            inputs = {"image": images, "template": self._batching.stack([templates[index] for index in batch])}
            scores, boxes, *rest = self._search.run(inputs, batch=len(images), side=images.shape[1])
            for row, index in enumerate(batch):
                extras = {name: output[row : row + 1] for name, output in zip(self._extras, rest, strict=True)}
                responses[index] = Response(crops[index], images[row], scores[row], boxes[row], extras)
        return [responses[index] for index in range(len(crops))]

    def describe(self, frame: np.ndarray, response: Response, boxes: Sequence[Box]) -> Description:
        """Templates and identities for boxes of the frame that lie in the response's crop."""
        templates = identities = None
        if self._describe is not None:
            corners = np.array([[response.crop.corners(box) for box in boxes]], np.float32)
            inputs = {**response.extras, "boxes": corners}
            templates, identities = self._describe.run(inputs, cells=response.scores.shape[0])
        if self._embed is not None:
            height, width = self._embed.session().get_inputs()[0].shape[1:3]
            chips = self._batching.stack([_chip(frame, box, width, height) for box in boxes])
            sizes = {"count": len(chips)} if self._batching.fills else {}
            identities = self._embed.run({"images": chips}, **sizes)[0][: len(boxes)]
        return Description(templates, identities)

    def _fill(self, frame: np.ndarray) -> tuple[float, ...] | None:
        if self.crop.padding == "edge":
            return None
        return tuple(cv2.mean(to_bgr(cv2.resize(frame, (128, 72), interpolation=cv2.INTER_NEAREST))))


def _chip(frame: np.ndarray, box: Box, width: int, height: int) -> np.ndarray:
    """The box's pixels, stretched to a fixed size."""
    side = 2 * max(width, height)
    crop = Crop(*box.centre, side / max(box.w, box.h), side)
    left, top = (min(round(edge), side // 2 - 1) for edge in crop.corners(box)[:2])
    inside = cut(frame, crop)[top : side - top, left : side - left]
    return cv2.resize(inside, (width, height), interpolation=cv2.INTER_AREA)


def load_model(model: str | Path = "default", device: str = "cpu", threads: int = 1) -> Model:
    """A shipped model by name, or a file. Loading the same one again costs nothing."""
    path = locate(model).resolve()
    return _load(path, path.stat().st_mtime_ns, device, threads)


@lru_cache(maxsize=8)
def _load(path: Path, modified: int, device: str, threads: int) -> Model:
    return Model(ModelFile.read(path), device, threads)
