"""Ways to compare a template with a search area."""

import torch
from torch import Tensor
from torch.nn import functional

STRIDE = 8  # pixels from one cell of a feature map to the next
CELL_CENTRE = 0.5  # where cell 0 looks, in pixels: padded stride-2 convolutions centre it on the first pixel


def sample_parts(features: Tensor, boxes: Tensor, inside: int, ring: int) -> Tensor:
    """Sample a grid of `inside` × `inside` points over each box, with `ring` more rows of points around it.

    features [B,C,H,W], boxes [B,K,4] as corners in pixels → [B,K,P,C], P = (inside + 2·ring)²
    """
    count = inside + 2 * ring
    steps = (torch.arange(count, device=boxes.device) - ring + 0.5) / inside
    fractions = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1).reshape(-1, 2)
    low, high = boxes[:, :, None, :2], boxes[:, :, None, 2:]
    cells = (low + fractions * (high - low) - CELL_CENTRE) / STRIDE
    last = torch.ones_like(features[0, 0, 0]).sum() - 1  # crops are square; a sum stays dynamic in an exported graph
    parts = functional.grid_sample(features, cells * (2 / last) - 1, padding_mode="border", align_corners=True)
    return parts.permute(0, 2, 3, 1)


def correlate_parts(features: Tensor, templates: Tensor) -> Tensor:
    """The cosine of each cell with each part of each template, as one matrix product.

    features [B,C,H,W], templates [B,K,P,C] with parts of unit length → [B·K,P,H,W]
    """
    cells = functional.normalize(features.permute(0, 2, 3, 1).flatten(1, 2), dim=2)
    cosines = cells[:, None] @ templates.transpose(2, 3)
    return cosines.reshape(-1, features.shape[2], features.shape[3], templates.shape[2]).permute(0, 3, 1, 2)


def correlate_depthwise(features: Tensor, templates: Tensor) -> Tensor:
    """Slide each channel of a template over the same channel of its search area (eq. 9).

    features [B,C,H,W], templates [B,C,k,k] → [B,C,H−k+1,W−k+1]
    """
    if torch.jit.is_tracing():  # ONNX fixes a convolution's groups, and so its batch; shifted products do not
        side = int(templates.shape[2])
        spans = list(enumerate(slice(start, start + 1 - side or None) for start in range(side)))
        products = (features[:, :, y, x] * templates[:, :, i : i + 1, j : j + 1] for i, y in spans for j, x in spans)
        return sum(products, next(products))
    kernels = templates.flatten(0, 1)[:, None]
    response = functional.conv2d(features.flatten(0, 1)[None], kernels, groups=len(kernels))
    return response[0].unflatten(0, features.shape[:2])
