"""What the re-identification network learns from, and how it is scored."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from skyfollow.networks.reid import ReidNetwork

QUERIES_AT_ONCE = 256


def triplet_loss(features: Tensor, labels: Tensor, margin: float) -> Tensor:
    """Batch-hard: each image against its farthest match and its nearest stranger. features [N,D], labels [N]"""
    distances, same = torch.cdist(features, features), labels[:, None] == labels
    farthest, nearest = distances.masked_fill(~same, 0).amax(1), distances.masked_fill(same, torch.inf).amin(1)
    return (farthest - nearest + margin).relu().mean()


def class_weights(counts: Sequence[int], beta: float) -> Tensor:
    """The inverse of each class's effective number of images (Cui et al., 2019), scaled to a mean of 1."""
    weights = (1 - beta) / (1 - beta ** torch.tensor(counts, dtype=torch.float64))
    return (weights / weights.mean()).float()


class ReidObjective(nn.Module):
    """The triplet loss before the neck, and the class-balanced loss of a classifier after it."""

    balance: Tensor

    def __init__(self, network: ReidNetwork, counts: Sequence[int], margin: float, beta: float) -> None:
        super().__init__()
        self.network, self.margin = network, margin
        self.classifier = nn.Linear(network.neck.num_features, len(counts), bias=False)
        nn.init.normal_(self.classifier.weight, std=0.001)
        self.register_buffer("balance", class_weights(counts, beta))

    def forward(self, images: Tensor, labels: Tensor) -> dict[str, Tensor]:
        pooled, features = self.network(images)
        losses = functional.cross_entropy(self.classifier(features).float(), labels, reduction="none")
        balanced, triplet = (self.balance[labels] * losses).mean(), triplet_loss(pooled.float(), labels, self.margin)
        return {"loss": balanced + triplet, "class": balanced, "triplet": triplet}


class Embedded(NamedTuple):
    features: np.ndarray  # [N,D], of unit length
    identities: np.ndarray  # [N]
    cameras: np.ndarray  # [N]


def retrieval_scores(queries: Embedded, gallery: Embedded) -> dict[str, float]:
    """mAP and rank-1 by Market-1501's rule: a query's own identity from its own camera does not count."""
    precisions, firsts = [], []
    for start in range(0, len(queries.features), QUERIES_AT_ONCE):
        features, identities, cameras = (part[start : start + QUERIES_AT_ONCE] for part in queries)
        for cosines, identity, camera in zip(features @ gallery.features.T, identities, cameras, strict=True):
            same = gallery.identities == identity
            matches = np.sort(cosines[same & (gallery.cameras != camera)])[::-1]
            if len(matches):
                strangers, found = np.sort(cosines[~same]), np.arange(1, len(matches) + 1)
                ranks = found + len(strangers) - strangers.searchsorted(matches)  # a tie goes to the stranger
                precisions.append((found / ranks).mean())
                firsts.append(ranks[0] == 1)
    if not precisions:
        raise ValueError("no validation identity has a second image from another camera, so none can be scored")
    return {"mAP": float(np.mean(precisions)), "rank1": float(np.mean(firsts))}
