"""What the papers' recipes share: a backbone from the hub, plain gradient descent, and a schedule by epoch."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import Literal

from torch import nn
from torch.optim import SGD, AdamW, Optimizer

from skyfollow.training.task import Recipe, Share, Task, Weight


@dataclass(frozen=True, kw_only=True)
class ScheduledRecipe(Recipe):
    schedule: tuple[tuple[Weight, Weight], ...]  # (epoch, rate) corners, joined by lines and stretched over `steps`
    optimiser: Literal["sgd", "adamw"] = "sgd"
    weight_decay: Weight = 1e-4
    backbone_share: Weight = 1.0  # the backbone's rate, as a share of the schedule's
    pretrained: bool = True  # start the backbone from timm's ImageNet weights, unless a model is given
    frozen: tuple[str, ...] = ()  # layers of the backbone that do not learn, or `all`
    averaging: Share = 0.0

    def __post_init__(self) -> None:
        epochs = [epoch for epoch, _ in self.schedule]
        if len(epochs) < 2 or epochs != sorted(epochs) or epochs[0] or not epochs[-1]:
            raise ValueError("schedule needs two or more [epoch, rate] pairs, with epochs that rise from 0")
        if not self.peak_rate:
            raise ValueError("schedule needs a rate above 0")

    @property
    def peak_rate(self) -> float:
        return max(rate for _, rate in self.schedule)

    def rate_at(self, step: int) -> float:
        epoch = step / self.steps * self.schedule[-1][0]
        after = bisect_right(self.schedule, epoch, key=lambda corner: corner[0])
        (start, first), (end, last) = self.schedule[after - 1 : after + 1]
        return first + (last - first) * (epoch - start) / (end - start)


class ScheduledTask(Task):
    recipe: ScheduledRecipe

    def optimisers(self) -> list[Optimizer]:
        recipe = self.recipe
        backbone: list[nn.Parameter] = []
        rest: list[nn.Parameter] = []
        for name, weight in self.objective.named_parameters():
            if weight.requires_grad:
                (backbone if name.startswith("network.backbone") else rest).append(weight)
        groups: list[dict] = [{"params": backbone, "lr": recipe.peak_rate * recipe.backbone_share}, {"params": rest}]
        if recipe.optimiser == "adamw":
            return [AdamW(groups, recipe.peak_rate, weight_decay=recipe.weight_decay)]
        return [SGD(groups, recipe.peak_rate, momentum=0.9, weight_decay=recipe.weight_decay)]

    def rate(self, step: int) -> float:
        return self.recipe.rate_at(step) / self.recipe.peak_rate
