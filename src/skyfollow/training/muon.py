"""Muon (Jordan et al., 2024) in float32: PyTorch's own takes only matrices, in a format that CPUs run slowly."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor


class Muon(torch.optim.Optimizer):
    """Steps along orthogonalised momentum. A group's `lr` is the root mean square of its step."""

    def __init__(self, groups: Iterable[dict[str, Any]], momentum: float = 0.95) -> None:
        super().__init__(groups, {"lr": 0.0, "momentum": momentum, "shrink": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                gradient = weight.grad.flatten(1)
                if "momentum" not in self.state[weight]:
                    self.state[weight]["momentum"] = torch.zeros_like(gradient)
                momentum = self.state[weight]["momentum"].lerp_(gradient, 1 - group["momentum"])
                direction = _orthogonalise(gradient.lerp(momentum, group["momentum"]))
                weight.mul_(1 - group["lr"] * group["shrink"])
                weight.sub_(direction.reshape(weight.shape), alpha=group["lr"] * max(direction.shape) ** 0.5)


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps bring every singular value near 1."""
    is_tall = matrix.shape[0] > matrix.shape[1]
    x = (matrix.T if is_tall else matrix) / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.T if is_tall else x
