"""What the light network learns from a batch of scenes: scores, boxes and identities."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from skyfollow.networks.correlation import STRIDE
from skyfollow.networks.light import LightNetwork
from skyfollow.networks.light_parts import cell_centres

TEMPERATURE = 0.1  # of the softmax over identities


def overlap(a: Tensor, b: Tensor) -> Tensor:
    """IoU of boxes [...,4] given as corners."""
    shared = (torch.minimum(a[..., 2:], b[..., 2:]) - torch.maximum(a[..., :2], b[..., :2])).clamp(min=0).prod(-1)
    return shared / ((a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1) - shared)


def jitter(boxes: Tensor, share: float) -> Tensor:
    return boxes + torch.randn_like(boxes) * share * (boxes[..., 2:] - boxes[..., :2]).repeat(1, 1, 2)


class LightObjective(nn.Module):
    """Each view is searched for every target, with the templates of the scene's other view."""

    def __init__(self, network: LightNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, views: Tensor, boxes: Tensor, visible: Tensor) -> dict[str, Tensor]:
        """views [B,S,S,3] in pairs, boxes [B,K,4] as corners, visible [B,K] → `loss`, and figures to report."""
        other = torch.arange(len(views), device=views.device) ^ 1
        features, fine = self.network.encode(views.permute(0, 3, 1, 2).float())
        logits, guesses = self.network.match(features, self.network.template(features, jitter(boxes, 0.025))[other])
        logits, guesses, truth = logits.flatten(1).float(), guesses.flatten(1, 2).float(), boxes.reshape(-1, 1, 4)
        known = visible[other].flatten() > 0.6
        present, absent = known & (visible.flatten() > 0.4), known & (visible.flatten() < 0.12)
        count = present.sum().clamp(min=1)

        spread = (0.16 * (truth[..., 2:] - truth[..., :2])).clamp(min=0.55 * STRIDE)
        offset = cell_centres(features).flatten(0, 1) - (truth[..., :2] + truth[..., 2:]) / 2
        near = (-0.5 * (offset / spread).square().sum(-1)).exp()
        near = near / near.amax(1, keepdim=True).clamp(min=1e-6) * present[:, None]
        iou, weight = overlap(guesses, truth), near * (near > 0.1)
        misfit = 1 - iou + (guesses - truth).abs().mean(-1) / (4 * STRIDE)
        box_loss = (misfit * weight).sum() / weight.sum().clamp(min=1)

        quality = near * iou.detach().sqrt()
        focal = functional.binary_cross_entropy_with_logits(logits, quality, reduction="none")
        focal_loss = (focal * (logits.sigmoid() - quality).abs())[present | absent].sum() / count
        rank_loss = -(near / near.sum(1, keepdim=True).clamp(min=1e-6) * logits.log_softmax(1)).sum() / count

        tempting = logits.detach().masked_fill(iou > 0.15, -1e4).argmax(1)
        decoys = guesses.detach()[torch.arange(len(guesses)), tempting].reshape(boxes.shape)
        identities = self.network.embed(features, fine, torch.cat([jitter(boxes, 0.05), decoys], 1)).float()
        targets, decoys = identities.unflatten(0, (len(views), -1)).chunk(2, 1)
        identity_loss, rank1 = _identity_loss(targets[other], targets, decoys, present)

        best = iou.gather(1, logits.argmax(1, keepdim=True))[:, 0]
        return {
            "loss": 3 * box_loss + 0.5 * focal_loss + 0.5 * rank_loss + 0.3 * identity_loss,
            "iou": best[present].sum() / count,
            "rank1": rank1,
        }


def _identity_loss(asked: Tensor, targets: Tensor, decoys: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
    """Pick each target out of all targets of the other views, and the wrong box that its own search liked best."""
    asked, answers = asked.flatten(0, 1), torch.arange(len(present), device=present.device)
    view = answers // targets.shape[1]
    cosines = (asked @ targets.flatten(0, 1).T).masked_fill(view[:, None] == view ^ 1, -1)  # its own view holds itself
    cosines = torch.cat([cosines, (asked * decoys.flatten(0, 1)).sum(1, keepdim=True)], 1)
    losses, count = (
        functional.cross_entropy(cosines / TEMPERATURE, answers, reduction="none"),
        present.sum().clamp(min=1),
    )
    return losses[present].sum() / count, (cosines.argmax(1) == answers)[present].sum() / count
