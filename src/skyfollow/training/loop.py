"""The training loop: devices, weight averaging, logs, and checkpoints that survive a kill."""

import os
import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel
from torch.utils.data import DataLoader, IterableDataset, get_worker_info
from torch.utils.tensorboard import SummaryWriter

from skyfollow.training.task import Batch, Recipe, Task

CHECKPOINT, MODEL = "checkpoint.pt", "model.skyfollow"
CHECKPOINT_VERSION = 1
GRADIENT_LIMIT = 10.0


@dataclass(frozen=True)
class Progress:
    step: int  # steps done
    figures: dict[str, float]  # of the last batch
    validation: dict[str, float] | None  # after a checkpoint


class _Stream(IterableDataset):
    def __init__(self, task: Task, seed: list[int]) -> None:
        self.task, self.seed = task, seed

    def __iter__(self) -> Iterator[Batch]:
        cv2.setNumThreads(1)
        worker = get_worker_info()
        return self.task.batches([*self.seed, worker.id if worker else 0])


def train(
    recipe: Recipe,
    data: Path,
    folder: Path,
    start: str | None = None,
    report: Callable[[Progress], None] = lambda progress: None,
) -> Path:
    """Train into `folder`, resuming from the checkpoint there if it has one, and return the model file's path."""
    on_cpu = not torch.cuda.is_available()
    accelerator = Accelerator(mixed_precision=recipe.precision, cpu=on_cpu)
    torch.manual_seed(recipe.seed)
    torch.set_flush_denormal(True)  # tiny gradients slow a CPU tenfold
    task = recipe.task(data, start)
    objective = task.objective.to(accelerator.device)
    optimisers = task.optimisers()
    peaks = [[group["lr"] for group in optimiser.param_groups] for optimiser in optimisers]
    average = AveragedModel(objective, multi_avg_fn=_running_mean(recipe.averaging), use_buffers=True)
    saved = {"objective": objective, "average": average} | {f"optimiser{n}": o for n, o in enumerate(optimisers)}
    first = _resume(folder / CHECKPOINT, saved) if (folder / CHECKPOINT).exists() else 0
    model, *optimisers = accelerator.prepare(objective.train(), *optimisers)
    stream = _Stream(task, [recipe.seed, first, accelerator.process_index])
    batches = DataLoader(stream, batch_size=None, num_workers=recipe.workers)
    log = SummaryWriter(folder / "tensorboard", purge_step=first + 1) if accelerator.is_main_process else None

    for step, batch in zip(range(first + 1, recipe.steps + 1), batches, strict=False):
        figures = model(*(tensor.to(accelerator.device) for tensor in batch))
        if not figures["loss"].isfinite() and recipe.precision != "fp16":
            raise ValueError(f"the loss is not finite at step {step}: lower the learning rate")
        model.zero_grad()
        accelerator.backward(figures["loss"])
        accelerator.clip_grad_norm_(model.parameters(), GRADIENT_LIMIT)
        for optimiser, rates in zip(optimisers, peaks, strict=True):
            for group, peak in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = peak * task.rate(step - 1)
            optimiser.step()
        if log is None:
            continue
        average.update_parameters(objective)
        validation = None
        if step % recipe.checkpoint_every == 0 or step == recipe.steps:
            _save(folder / CHECKPOINT, saved, step)
            with torch.no_grad():
                validation = task.validate(average.module.eval())
            task.export(average.module, folder / MODEL)
        progress = Progress(step, {name: value.item() for name, value in figures.items()}, validation)
        for kind, values in (("training", progress.figures), ("validation", validation or {})):
            for name, value in values.items():
                log.add_scalar(f"{kind}/{name}", value, step)
        report(progress)

    if log is not None:
        if first >= recipe.steps:  # killed between the last checkpoint and its export
            task.export(average.module.eval(), folder / MODEL)
        log.close()
    accelerator.end_training()
    return folder / MODEL


def _running_mean(keep: float) -> Callable[[list[Tensor], list[Tensor], Tensor | int], None]:
    def update(means: list[Tensor], values: list[Tensor], count: Tensor | int) -> None:
        kept = min(keep, int(count) / (int(count) + 9))  # a short run must not be held back by its first weights
        for mean, value in zip(means, values, strict=True):
            mean.copy_(mean.lerp(value, 1 - kept) if mean.is_floating_point() else value)

    return update


def _save(path: Path, parts: dict[str, nn.Module | torch.optim.Optimizer], step: int) -> None:
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        states = {name: part.state_dict() for name, part in parts.items()}
        torch.save({"version": CHECKPOINT_VERSION, "step": step, **states}, file)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def _resume(path: Path, parts: dict[str, nn.Module | torch.optim.Optimizer]) -> int:
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        for name, part in parts.items():
            part.load_state_dict(checkpoint[name])
    except (RuntimeError, KeyError, ValueError, EOFError, pickle.UnpicklingError):
        raise ValueError(f"{path} is not a checkpoint of this recipe's network: train into another folder") from None
    return checkpoint["step"]
