"""What the light network learns from a batch of scenes: scores, boxes and identities."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from skyfollow.networks.light import LightNetwork
from skyfollow.networks.light_parts import cell_centres, unit_length
from skyfollow.runtime.model import STRIDE
from skyfollow.training.scenes import VIEWS

TEMPERATURE = 0.1  # of the softmax over identities
FIRST, RECENT = (2, 0, 0), (1, 2, 1)  # the views that give each view's templates; the recent one is nearer in time
DRIFT = 0.2  # of a box's size: the most deviation of a recent box's edges


def overlap(a: Tensor, b: Tensor) -> Tensor:
    """IoU of boxes [...,4] given as corners."""
    shared = (torch.minimum(a[..., 2:], b[..., 2:]) - torch.maximum(a[..., :2], b[..., :2])).clamp(min=0).prod(-1)
    return shared / ((a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1) - shared)


def jitter(boxes: Tensor, share: float | Tensor) -> Tensor:
    return boxes + torch.randn_like(boxes) * share * (boxes[..., 2:] - boxes[..., :2]).repeat(1, 1, 2)


def _of_views(values: Tensor, views: tuple[int, ...]) -> Tensor:
    """[B,…] → the same, with each view's value taken from the named view of its scene."""
    scenes = values.unflatten(0, (-1, VIEWS))
    return torch.stack([scenes[:, view] for view in views], 1).flatten(0, 1)


def _chance(boxes: Tensor) -> Tensor:
    return torch.rand_like(boxes[..., :1])


def _drifted(boxes: Tensor) -> Tensor:
    """Boxes as a tracker may have them: mostly near, some far off, and some grown over a neighbour."""
    others = boxes.roll(1, 1)
    joined = torch.cat([torch.minimum(boxes, others)[..., :2], torch.maximum(boxes, others)[..., 2:]], -1)
    swallows = (overlap(boxes, others)[..., None] > 0) & (_chance(boxes) < 0.2)
    return jitter(joined.where(swallows, boxes), 0.02 + DRIFT * _chance(boxes) ** 3)


class LightObjective(nn.Module):
    """Each view is searched for every target, with a first and a recent template from the scene's other views."""

    def __init__(self, network: LightNetwork) -> None:
        super().__init__()
        self.network = network

    def _templates(self, features: Tensor, boxes: Tensor, visible: Tensor) -> Tensor:
        """As in tracking, the first box is a person's, and the recent one has drifted and may be half hidden."""
        given = torch.cat([jitter(boxes, 0.025), _drifted(boxes)], 1)
        first, recent = self.network.template(features, given).chunk(2, 1)
        first, recent = _of_views(first, FIRST), _of_views(recent, RECENT)
        learnt = (1.5 * _chance(boxes) - 0.15).clamp(0, 1) * (_of_views(visible, RECENT)[..., None] > 0.3)
        change = learnt[..., None] * (recent - first)
        templates = [first + share * change for share in self.network.design.recent_shares]
        return unit_length(torch.stack(templates, 3).flatten(2, 3))

    def forward(self, views: Tensor, boxes: Tensor, visible: Tensor) -> dict[str, Tensor]:
        """views [B,S,S,3] by scene, boxes [B,K,4] as corners, visible [B,K] → `loss`, and figures to report."""
        features, fine = self.network.encode(views.permute(0, 3, 1, 2).float())
        logits, guesses = self.network.match(features, self._templates(features, boxes, visible))
        logits, guesses, truth = logits.flatten(1).float(), guesses.flatten(1, 2).float(), boxes.reshape(-1, 1, 4)
        known = _of_views(visible, FIRST).flatten() > 0.6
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
        focal_loss = ((focal * (logits.sigmoid() - quality).abs()).sum(1) * (present | absent)).sum() / count
        rank_loss = -(near / near.sum(1, keepdim=True).clamp(min=1e-6) * logits.log_softmax(1)).sum() / count

        tempting = logits.detach().masked_fill(iou > 0.15, -1e4).argmax(1)
        decoys = guesses.detach().take_along_dim(tempting[:, None, None], 1).reshape(boxes.shape)
        identities = self.network.embed(features, fine, torch.cat([jitter(boxes, 0.05), decoys], 1)).float()
        targets, decoys = identities.unflatten(0, (len(views), -1)).chunk(2, 1)
        identity_loss, rank1 = ((part * present).sum() / count for part in _identify(targets, decoys))

        best = iou.gather(1, logits.argmax(1, keepdim=True))[:, 0]
        return {
            "loss": 3 * box_loss + 0.5 * focal_loss + 0.5 * rank_loss + 0.3 * identity_loss,
            "iou": (best * present).sum() / count,
            "rank1": rank1,
        }


def _identify(targets: Tensor, decoys: Tensor) -> tuple[Tensor, Tensor]:
    """Pick each target out of all other targets, and the wrong box that its search liked best in each view.

    Each [B,K,D] → for each of the B·K targets, the loss and whether it was picked.
    """
    asked = _of_views(targets, FIRST).flatten(0, 1)
    answers = torch.arange(len(asked), device=asked.device)
    identity = answers // (VIEWS * targets.shape[1]) * targets.shape[1] + answers % targets.shape[1]
    is_another_view = (identity[:, None] == identity) & (answers[:, None] != answers)
    cosines = (asked @ targets.flatten(0, 1).T).masked_fill(is_another_view, -1)
    tempting = [(asked * _of_views(decoys, (view,) * VIEWS).flatten(0, 1)).sum(1) for view in range(VIEWS)]
    cosines = torch.cat([cosines, torch.stack(tempting, 1)], 1)
    return functional.cross_entropy(cosines / TEMPERATURE, answers, reduction="none"), cosines.argmax(1) == answers
