"""Training the first paper's model."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, cast

import numpy as np
import torch
from pydantic import Field
from torch import nn

from skyfollow.networks.presets import PRESETS
from skyfollow.networks.siamese import SiameseDesign, SiameseNetwork
from skyfollow.networks.siamese_file import pack_siamese, unpack_siamese, with_modules
from skyfollow.runtime.model_file import ModelFile
from skyfollow.training.drawn_task import DrawnTask
from skyfollow.training.pairs import PairMaker
from skyfollow.training.scenes import Supply
from skyfollow.training.schedule import ScheduledRecipe, ScheduledTask
from skyfollow.training.siamese_objective import SiameseObjective
from skyfollow.training.sources import Source
from skyfollow.training.task import Batch, Count, Weight

SCHEDULE = ((0, 0.001), (5, 0.005), (10, 0.00232), (15, 0.00108), (20, 0.0005))


@dataclass(frozen=True, kw_only=True)
class SiameseRecipe(ScheduledRecipe):
    data: tuple[Source, ...]
    network: SiameseDesign = field(default_factory=SiameseDesign)  # with --from, only `tmgfe` and `pham` apply
    pairs: Count = 12  # a step, on each device
    zoom: Annotated[float, Field(ge=0, le=0.6)] = 0.18  # the most by which a search crop's scale changes
    validation_batches: Count = 50
    loss_weights: tuple[Weight, Weight, Weight] = (1, 1, 3)  # eq. 21: classification, centre-ness, regression
    schedule: tuple[tuple[Weight, Weight], ...] = SCHEDULE
    backbone_share: Weight = 0.1
    frozen: tuple[str, ...] = ("conv1", "bn1", "layer1")
    int8: bool = False  # also write a graph with an int8 backbone, which CPUs then use

    def task(self, data: Path, start: str | None) -> "SiameseTask":
        return SiameseTask(self, data, start)


class SiameseTask(DrawnTask, ScheduledTask):
    recipe: SiameseRecipe

    def __init__(self, recipe: SiameseRecipe, data: Path, start: str | None) -> None:
        self.recipe, design = recipe, recipe.network
        if design.head != "anchor-free":
            raise ValueError("only the anchor-free head can be trained: an anchor head comes from `skyfollow import`")
        if start:
            network = with_modules(unpack_siamese(ModelFile.read(start)), design.tmgfe, design.pham)
        else:
            network = SiameseNetwork(design, recipe.pretrained)
        network.backbone.freeze(recipe.frozen)
        super().__init__(recipe.data, data, recipe.validation_batches)
        objective = SiameseObjective(network, recipe.loss_weights)
        self.objective = objective.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def draw(self, supplies: list[Supply], random: np.random.Generator) -> Iterator[Batch]:
        maker = PairMaker(supplies, self.recipe.zoom, random)
        while True:
            pairs = [maker.make() for _ in range(self.recipe.pairs)]
            yield tuple(torch.from_numpy(np.stack(part)) for part in zip(*pairs, strict=True))

    def export(self, objective: nn.Module, path: Path) -> None:
        crops = np.concatenate([searches for _, searches, _ in self.held_out]) if self.recipe.int8 else None
        pack_siamese(cast(SiameseObjective, objective).network, PRESETS["tmgfe-pham"].rule, crops).write(path)
