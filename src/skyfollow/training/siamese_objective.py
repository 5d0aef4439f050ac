"""The first paper's losses (section 3.4)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from skyfollow.networks.heads import Prediction, cell_places
from skyfollow.networks.siamese import SiameseNetwork
from skyfollow.training.light_objective import overlap


def anchor_free_losses(prediction: Prediction, boxes: Tensor) -> dict[str, Tensor]:
    """boxes [B,4] as corners → the three losses, and the IoU of the best cell's box."""
    assert prediction.centreness is not None
    logits, sides = (part.permute(0, 2, 3, 1).float() for part in prediction[:2])
    centreness, places, boxes = (
        prediction.centreness[:, 0].float(),
        cell_places(prediction.classes),
        boxes[:, None, None],
    )
    truth = torch.cat([places - boxes[..., :2], boxes[..., 2:] - places], 3)  # eq. 15
    inside = truth.amin(3) > 0  # eq. 17

    iou = overlap(torch.cat([places - sides[..., :2], places + sides[..., 2:]], 3), boxes)
    regression = _mean(-iou[inside].log())  # eq. 16
    background, target = logits.log_softmax(3).unbind(3)
    classes = 0.5 * _mean(-target[inside]) + 0.5 * _mean(-background[~inside])  # eq. 18
    near, far = truth[inside].chunk(2, 1)
    centred = (torch.minimum(near, far) / torch.maximum(near, far)).prod(1).sqrt()  # eq. 19
    centre = _mean(functional.binary_cross_entropy_with_logits(centreness[inside], centred, reduction="none"))  # eq. 20

    best = (target.exp() * centreness.sigmoid()).flatten(1).argmax(1, keepdim=True)
    return {"class": classes, "centre": centre, "box": regression, "iou": iou.flatten(1).gather(1, best).mean()}


def _mean(losses: Tensor) -> Tensor:
    return losses.sum() / max(len(losses), 1)


class SiameseObjective(nn.Module):
    def __init__(self, network: SiameseNetwork, weights: tuple[float, float, float]) -> None:
        super().__init__()
        self.network, self.weights = network, dict(zip(("class", "centre", "box"), weights, strict=True))

    def forward(self, templates: Tensor, searches: Tensor, boxes: Tensor) -> dict[str, Tensor]:
        """Crops [B,127,127,3] and [B,255,255,3], and the target's corners in the latter → `loss`, and its parts."""
        templates, searches = (crops.permute(0, 3, 1, 2).float() for crops in (templates, searches))
        figures = anchor_free_losses(self.network(self.network.template(templates), searches), boxes)
        loss = torch.stack([weight * figures[name] for name, weight in self.weights.items()]).sum()  # eq. 21
        return {"loss": loss, **figures}
