"""The data that a recipe names, split for training and validation."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from skyfollow.training import image_layouts, video_layouts
from skyfollow.training.datasets import Clip, Moment, Record, held_out_names
from skyfollow.training.scenes import Supply
from skyfollow.training.task import Share, Weight

LAYOUTS: dict[str, Callable[[Path], Iterator[Record]]] = {
    "yolo": image_layouts.read_yolo,
    "voc": image_layouts.read_voc,
    "coco": image_layouts.read_coco,
    "masks": image_layouts.read_masks,
    "mask-videos": video_layouts.read_mask_videos,
    "sequences": video_layouts.read_sequences,
    "got10k": video_layouts.read_got10k,
    "lasot": video_layouts.read_lasot,
    "imagenet-vid": video_layouts.read_imagenet_vid,
    "tracks": video_layouts.read_tracks,
}


@dataclass(frozen=True)
class Source:
    layout: str  # a key of LAYOUTS
    path: str  # from the data folder, or absolute
    scenes: Weight = 1.0  # how often a scene is built on this data, relative to the other sources
    cutouts: Weight = 0.0  # how often a pasted object comes from it; boxes are cut out with GrabCut
    validation: Share = 0.03  # the share of its images, videos or groups that training never sees; at least one
    group: re.Pattern[str] | None = None  # names in which this finds the same text stay on one side of the split

    def __post_init__(self) -> None:
        if self.layout not in LAYOUTS:
            raise ValueError(f"unknown data layout {self.layout!r}: choose from {', '.join(LAYOUTS)}")

    def read(self, data: Path) -> list[Record]:
        root = data / Path(self.path).expanduser()
        if not root.exists():
            raise FileNotFoundError(f"{root} does not exist")
        records = list(LAYOUTS[self.layout](root))
        if not records:
            raise ValueError(f"{root} holds no annotated images in the {self.layout} layout")
        return records

    def split(self, records: list[Record]) -> tuple[list[Record], list[Record]]:
        """Training and validation records. A name decides its side, so no frame is on both."""
        groups = {record.name: self._group_of(record.name) for record in records}
        if len(groups) == 1 and (clips := [record for record in records if isinstance(record, Clip)]):
            return _split_in_time(clips, self.validation)
        if self.group and len(set(groups.values())) == 1:
            raise ValueError(f"the group {self.group.pattern} puts all of {self.path} together, so none can validate")
        held = held_out_names(set(groups.values()), self.validation)
        return [r for r in records if groups[r.name] not in held], [r for r in records if groups[r.name] in held]

    def _group_of(self, name: str) -> str:
        if self.group is None:
            return name
        if not (found := self.group.search(name)):
            raise ValueError(f"the group {self.group.pattern} is not found in the name {name}, of {self.path}")
        return found[0]


def _split_in_time(clips: list[Clip], share: float) -> tuple[list[Record], list[Record]]:
    """A source of one video holds out its end."""
    times = [[f.number if isinstance(f, Moment) else n for n, f in enumerate(clip.frames)] for clip in clips]
    distinct = sorted({time for clip in times for time in clip})
    end = distinct[-min(max(round(share * len(distinct)), 1), len(distinct) - 1)]
    cuts = [(clip, sum(time < end for time in own)) for clip, own in zip(clips, times, strict=True)]
    return (
        [Clip(clip.name, clip.frames[:cut], clip.outlines[:cut]) for clip, cut in cuts if cut],
        [Clip(clip.name, clip.frames[cut:], clip.outlines[cut:]) for clip, cut in cuts if cut < len(clip.frames)],
    )


def open_sources(sources: Sequence[Source], data: Path) -> tuple[list[Supply], list[Supply]]:
    """The supplies for training and for validation."""
    training, validation = [], []
    for source in sources:
        learnt, held = source.split(source.read(data))
        training.append(Supply(learnt, source.scenes, source.cutouts))
        validation.append(Supply(held, source.scenes, source.cutouts))
    return training, validation
