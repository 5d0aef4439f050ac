"""Images of known identities, in the layouts of the re-identification data sets."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from skyfollow.training.datasets import held_out_names, images_under
from skyfollow.training.task import Share

OFFICIAL_SPLITS = {  # training, queries, gallery
    "market1501": ("bounding_box_train", "query", "bounding_box_test"),
    "veri776": ("image_train", "image_query", "image_test"),
}
JUNK = "-1"  # Market-1501's bad detections, which its rule ignores


class Portrait(NamedTuple):
    image: Path
    identity: str
    camera: str


class ReidData(NamedTuple):
    training: list[Portrait]
    queries: list[Portrait]
    gallery: list[Portrait]


@dataclass(frozen=True)
class ReidSource:
    layout: Literal["folders", "names", "market1501", "veri776", "vrai"]
    path: str  # from the data folder, or absolute
    validation: Share = 0.1  # the share of identities that training never sees, where the layout has no split
    pattern: re.Pattern[str] = re.compile(r"(-?\d+)_c?(\d+)")  # finds the identity, then the camera, in a file's name

    def __post_init__(self) -> None:
        if self.pattern.groups != 2:
            raise ValueError("pattern needs two groups in brackets: the identity, then the camera")

    def read(self, data: Path) -> ReidData:
        root = data / Path(self.path).expanduser()
        if self.layout in OFFICIAL_SPLITS:
            return ReidData(*(self._portraits(root / folder) for folder in OFFICIAL_SPLITS[self.layout]))
        portraits = self._portraits(root / "images_train" if self.layout == "vrai" else root)
        held = held_out_names({portrait.identity for portrait in portraits}, self.validation, least=2)
        gallery = [portrait for portrait in portraits if portrait.identity in held]
        queries = {(portrait.identity, portrait.camera): portrait for portrait in gallery}
        training = [portrait for portrait in portraits if portrait.identity not in held]
        return ReidData(training, list(queries.values()), gallery)

    def _portraits(self, folder: Path) -> list[Portrait]:
        if not folder.is_dir():
            raise FileNotFoundError(f"the {self.layout} layout needs the folder {folder}")
        portraits = [self._portrait(image, folder) for image in images_under(folder)]
        if not portraits:
            raise ValueError(f"{folder} holds no images")
        return [portrait for portrait in portraits if portrait.identity != JUNK]

    def _portrait(self, image: Path, folder: Path) -> Portrait:
        if self.layout == "folders":
            if image.parent == folder:
                raise ValueError(f"{image} lies in no identity's folder")
            return Portrait(image, str(image.parent.relative_to(folder)), image.name)  # each image is its own camera
        if not (found := self.pattern.match(image.stem)):
            raise ValueError(f"{image}: the name does not give an identity and a camera as {self.pattern.pattern}")
        return Portrait(image, found[1], found[2])
