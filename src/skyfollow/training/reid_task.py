"""Training SiamReID's re-identification network."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, cast

import cv2
import numpy as np
import torch
from pydantic import Field
from torch import nn

from skyfollow.networks.assembly import is_matcher, with_embedder
from skyfollow.networks.reid import ReidDesign, ReidNetwork
from skyfollow.networks.reid_file import EmbedGraph, pack_embedder, unpack_embedder
from skyfollow.runtime.model_file import ModelFile
from skyfollow.training.datasets import read_image
from skyfollow.training.reid_batches import Augmentation, identity_batches
from skyfollow.training.reid_data import Portrait, ReidSource
from skyfollow.training.reid_objective import Embedded, ReidObjective, retrieval_scores
from skyfollow.training.schedule import ScheduledRecipe, ScheduledTask
from skyfollow.training.task import Batch, Share, Weight

SCHEDULE = ((0, 0.001), (10, 0.01), (40, 0.01), (40, 0.001), (70, 0.001), (70, 0.0001), (120, 0.0001))
IMAGES_AT_ONCE = 32  # in validation


@dataclass(frozen=True, kw_only=True)
class ReidRecipe(ScheduledRecipe):
    data: ReidSource
    network: ReidDesign = field(default_factory=ReidDesign)  # an embedder given with --from brings its own
    augmentation: Augmentation = field(default_factory=Augmentation)
    identities: Annotated[int, Field(ge=2)] = 8  # a step, on each device
    images: Annotated[int, Field(ge=2)] = 6  # of each identity
    margin: Weight = 0.3  # of the triplet loss
    beta: Share = 0.999  # of the class-balanced loss; 0 weighs all classes alike
    schedule: tuple[tuple[Weight, Weight], ...] = SCHEDULE
    weight_decay: Weight = 5e-4

    def task(self, data: Path, start: str | None) -> "ReidTask":
        return ReidTask(self, data, start)


class ReidTask(ScheduledTask):
    """A model to start from gives its embedder, if it has one, and its matcher goes into the exported model."""

    recipe: ReidRecipe

    def __init__(self, recipe: ReidRecipe, data: Path, start: str | None) -> None:
        self.recipe, self.data = recipe, recipe.data.read(data)
        albums: dict[str, list[Path]] = {}
        for portrait in self.data.training:
            albums.setdefault(portrait.identity, []).append(portrait.image)
        if len(albums) < recipe.identities:
            raise ValueError(f"a step takes {recipe.identities} identities, and training has only {len(albums)}")
        self.albums, self.counts = list(albums.values()), [len(album) for album in albums.values()]
        file = ModelFile.read(start) if start else None
        self.matcher = file if file and is_matcher(file) else None
        is_continued = file and "embedder" in file.settings
        network = unpack_embedder(file) if file and is_continued else ReidNetwork(recipe.network, recipe.pretrained)
        network.backbone.freeze(recipe.frozen)
        self.size = network.design.width, network.design.height
        objective = ReidObjective(network, self.counts, recipe.margin, recipe.beta)
        self.objective = objective.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def _load(self, path: Path) -> np.ndarray:
        return cv2.resize(read_image(path), self.size, interpolation=cv2.INTER_AREA)

    def batches(self, seed: list[int]) -> Iterator[Batch]:
        recipe, random = self.recipe, np.random.default_rng(seed)
        for batch in identity_batches(self.counts, recipe.identities, recipe.images, random):
            images = [recipe.augmentation.apply(self._load(self.albums[who][n]), random) for who, n in batch]
            yield torch.from_numpy(np.stack(images)), torch.tensor([who for who, _ in batch])

    def validate(self, objective: nn.Module) -> dict[str, float]:
        embed = EmbedGraph(cast(ReidObjective, objective).network)
        return retrieval_scores(self._embedded(embed, self.data.queries), self._embedded(embed, self.data.gallery))

    def _embedded(self, embed: EmbedGraph, portraits: list[Portrait]) -> Embedded:
        device, features = next(embed.parameters()).device, []
        for first in range(0, len(portraits), IMAGES_AT_ONCE):
            images = np.stack([self._load(portrait.image) for portrait in portraits[first : first + IMAGES_AT_ONCE]])
            features.append(embed(torch.from_numpy(images).to(device)).cpu().numpy())
        _, identities, cameras = zip(*portraits, strict=True)
        return Embedded(np.concatenate(features), np.array(identities), np.array(cameras))

    def export(self, objective: nn.Module, path: Path) -> None:
        embedder = pack_embedder(cast(ReidObjective, objective).network)
        (with_embedder(self.matcher, embedder) if self.matcher else embedder).write(path)
