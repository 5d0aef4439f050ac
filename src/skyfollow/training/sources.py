"""The data that a recipe names."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from skyfollow.training.datasets import read_records, split
from skyfollow.training.scenes import Supply


@dataclass(frozen=True)
class Source:
    layout: str  # a key of datasets.LAYOUTS
    path: str  # from the data folder, or absolute
    scenes: float = 1.0  # how often a scene is built on this data, relative to the other sources
    cutouts: float = 0.0  # how often a pasted object comes from it; boxes are cut out with GrabCut
    validation: float = 0.03  # the share of its images or videos that training never sees


def open_sources(sources: Sequence[Source], data: Path) -> tuple[list[Supply], list[Supply]]:
    """The supplies for training and for validation."""
    training, validation = [], []
    for source in sources:
        learnt, held = split(read_records(source.layout, data / source.path), source.validation)
        training.append(Supply(learnt, source.scenes, source.cutouts))
        validation.append(Supply(held, source.scenes, source.cutouts))
    return training, validation
