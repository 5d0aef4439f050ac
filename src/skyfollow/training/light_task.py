"""Training the light network: matcher and embedder together, on synthesised scenes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import cycle
from pathlib import Path
from typing import Annotated, Any, cast

import numpy as np
import torch
from pydantic import Field
from torch import nn
from torch.optim import AdamW, Optimizer
from typing_extensions import TypedDict

from skyfollow.networks.light import LightDesign, LightNetwork
from skyfollow.networks.light_file import pack_light, unpack_light
from skyfollow.networks.light_growth import Growth, grown
from skyfollow.runtime.crops import CropRule
from skyfollow.runtime.model_file import ModelFile
from skyfollow.tracking.rules import make_rule, rule_settings
from skyfollow.training.drawn_task import DrawnTask
from skyfollow.training.light_objective import LightObjective
from skyfollow.training.muon import Muon
from skyfollow.training.scenes import SceneMaker, Supply
from skyfollow.training.sources import Source
from skyfollow.training.task import Batch, Count, Recipe, Share, Weight

Sides = Annotated[tuple[Annotated[int, Field(ge=64, le=1024, multiple_of=16)], ...], Field(min_length=1)]


class CropChanges(TypedDict, total=False):
    """Settings that replace those of the model's CropRule."""

    unit: Count
    side: Count
    sharpen: Weight


@dataclass(frozen=True, kw_only=True)
class LightRecipe(Recipe):
    data: tuple[Source, ...]
    network: LightDesign = field(default_factory=LightDesign)  # a model given with --from brings its own
    grow: Growth = field(default_factory=Growth)  # parts to add to that model
    pretrained: bool = True  # start the backbone from timm's ImageNet weights
    crop: CropChanges = field(default_factory=lambda: CropChanges())
    rule: dict[str, Any] = field(default_factory=dict)  # changes to its tracking rule
    int8: bool = True  # also export the backbone in int8, which CPUs then run
    scenes: Count = 8  # a step, on each device
    crop_sides: Sides = (112, 96, 96, 128, 96, 112, 96, 144)  # pixels, in turn; raised to the model's own side
    calm: Share = 0.0  # the share of scenes whose real targets get no objects pasted among them
    validation_batches: Count = 24
    head_rate: Weight = 0.012  # a step's size at its peak, as a share of a fresh weight's
    backbone_rate: Weight = 0.0015  # the same for pretrained weights
    warm_up: Count = 100  # steps
    cool_down: Annotated[float, Field(gt=0, le=1)] = (
        0.6  # the last share of the steps, over which the rate falls to nothing
    )

    def task(self, data: Path, start: str | None) -> "LightTask":
        return LightTask(self, data, start)

    def resumed(self, data: Path, start: str | None, model: Path) -> "LightTask":
        """The run's own model gives the design: a shipped one that it started from may have changed since."""
        return replace(self, grow=Growth()).task(data, str(model)) if start else self.task(data, start)


class LightTask(DrawnTask):
    def __init__(self, recipe: LightRecipe, data: Path, start: str | None) -> None:
        self.recipe = recipe
        file = ModelFile.read(start) if start else None
        network = unpack_light(file) if file else LightNetwork(recipe.network, recipe.pretrained)
        network = grown(network, recipe.grow)
        if file:
            crop, rule = file.settings["crop"], file.settings["rule"]
        else:
            crop, rule = {}, {"name": "evidence", "recent_share": network.design.recent_shares}
        self.crop = CropRule(**crop | recipe.crop)
        self.rule = rule_settings(make_rule(rule | recipe.rule))
        super().__init__(recipe.data, data, recipe.validation_batches)
        self.objective = LightObjective(network).to(memory_format=torch.channels_last)

    def draw(self, supplies: list[Supply], random: np.random.Generator) -> Iterator[Batch]:
        maker = SceneMaker(supplies, self.crop.unit, self.recipe.calm, random)
        for side in cycle(self.recipe.crop_sides):
            scenes = [maker.make(max(side, self.crop.side)) for _ in range(self.recipe.scenes)]
            yield tuple(torch.from_numpy(np.concatenate(part)) for part in zip(*scenes, strict=True))

    def optimisers(self) -> list[Optimizer]:
        matrices, others = [], []
        for name, weight in self.objective.named_parameters():
            if not weight.requires_grad:
                continue
            is_matrix = weight.ndim > 1 and min(weight.shape[:2]) >= 16
            if name.startswith("network.backbone"):
                size, rate = weight.detach().square().mean().sqrt().item(), self.recipe.backbone_rate
            else:
                size, rate = (3 * weight[0].numel()) ** -0.5 if is_matrix else 0.15, self.recipe.head_rate
            if is_matrix:
                matrices.append({"params": [weight], "lr": rate * size, "shrink": 0.015 / size})
            else:
                others.append({"params": [weight], "lr": rate * size})
        return [Muon(matrices), AdamW(others, weight_decay=0.01, fused=True)]

    def rate(self, step: int) -> float:
        left = 1 - step / self.recipe.steps
        return min(1, (step + 1) / self.recipe.warm_up) * min(1, left / self.recipe.cool_down + 0.01)

    def export(self, objective: nn.Module, path: Path) -> None:
        crops = np.concatenate([views for views, _, _ in self.held_out if views.shape == self.held_out[0][0].shape])
        network = cast(LightObjective, objective).network
        pack_light(network, self.crop, self.rule, crops if self.recipe.int8 else None).write(path)
