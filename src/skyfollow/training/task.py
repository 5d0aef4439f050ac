"""What every recipe states, and what the training loop needs from the network that it trains."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field
from torch import Tensor, nn
from torch.optim import Optimizer

Batch = tuple[Tensor, ...]
Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, lt=1)]
Weight = Annotated[float, Field(ge=0)]


@dataclass(frozen=True, kw_only=True)
class Recipe(ABC):
    __pydantic_config__ = {"extra": "forbid", "allow_inf_nan": False, "coerce_numbers_to_str": True}  # noqa: RUF012

    steps: Count  # optimiser steps in all
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    checkpoint_every: Count = 500  # steps between validations, checkpoints and exported models
    averaging: Share = 0.998  # the exported weights are a running mean that keeps this share a step; 0 turns it off
    workers: Annotated[int, Field(ge=0, le=256)] = 0  # processes that make batches; 0 makes them between steps
    precision: Literal["no", "fp16", "bf16"] = "no"  # mixed precision

    @abstractmethod
    def task(self, data: Path, start: str | None) -> "Task":
        """`data` is the folder that the recipe's paths start from; `start` is a model to continue from."""

    def resumed(self, data: Path, start: str | None, model: Path) -> "Task":
        """The task of a run that has already written `model`."""
        return self.task(data, start)


class Task(ABC):
    objective: nn.Module  # holds the network; maps a batch to `loss` and other figures to report

    def __getstate__(self) -> dict[str, object]:
        """A worker that is not forked gets a copy of the task. It only makes batches, and must stay off the GPU."""
        return {name: value for name, value in vars(self).items() if name != "objective"}

    @abstractmethod
    def batches(self, seed: list[int]) -> Iterator[Batch]:
        """An endless stream of training batches."""

    @abstractmethod
    def optimisers(self) -> list[Optimizer]:
        """Each parameter group's `lr` is its peak rate."""

    @abstractmethod
    def rate(self, step: int) -> float:
        """The share of the peak rate to use at this step."""

    @abstractmethod
    def validate(self, objective: nn.Module) -> dict[str, float]:
        """Figures for a copy of the objective, on data that training never sees."""

    @abstractmethod
    def export(self, objective: nn.Module, path: Path) -> None:
        """Write a copy of the objective's network as a model file."""
