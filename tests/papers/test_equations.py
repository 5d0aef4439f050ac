"""Each equation of Chen et al. (2023), against loops written from the paper."""

import math
from itertools import product

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from skyfollow.networks.correlation import correlate_depthwise
from skyfollow.networks.heads import AnchorFreeHead, AnchorHead, Prediction
from skyfollow.networks.pham import Pham
from skyfollow.networks.siamese import SiameseDesign, SiameseNetwork
from skyfollow.networks.tmgfe import Mfe, Tgfe, Tmgfe
from skyfollow.training.recipe_files import read_recipe
from skyfollow.training.siamese_objective import SiameseObjective, anchor_free_losses

SMALL = SiameseDesign(blocks=(1, 1, 1, 1), channels=(4, 4, 4, 4), width=32, hidden=16)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def array(tensor):
    return tensor.detach().double().numpy()


def close(actual, expected):
    np.testing.assert_allclose(array(actual), expected, atol=1e-4)


def scrambled(module):
    for weight in module.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    return module


def linear(layer, vector):
    return array(layer.weight) @ vector + array(layer.bias)


def layer_norm(layer, vector):
    return (vector - vector.mean()) / math.sqrt(vector.var() + 1e-5) * array(layer.weight) + array(layer.bias)


def weighted(logits, values):
    return sum(math.exp(logit) * value for logit, value in zip(logits, values, strict=True)) / np.exp(logits).sum()


def positions(tensor):
    """[1,C,H,W] → one vector a position."""
    return array(tensor)[0].reshape(tensor.shape[1], -1).T


def test_eq_2_and_3_each_subset_takes_the_output_before_it():
    mfe, stage = scrambled(Mfe(8)), torch.randn(1, 8, 3, 4)
    x, y = array(stage)[0], np.zeros((8, 3, 4))
    for channel in range(8):
        d = mfe.filters[channel // 2]
        padded = np.pad(x[channel] + (y[channel - 2] if channel >= 2 else 0), 1)
        for i, j in product(range(3), range(4)):
            y[channel, i, j] = (padded[i : i + 3, j : j + 3] * array(d.weight)[channel % 2, 0]).sum()
        y[channel] += array(d.bias)[channel % 2]
    close(mfe(stage)[0], y)


def test_eq_5_to_8_attention_and_feed_forward_carry_the_stage():
    tgfe, query, stage = scrambled(Tgfe(4, 6)), torch.randn(1, 4, 2, 3), torch.randn(1, 4, 2, 3)
    values, expected = positions(stage), []
    for q, v in zip(positions(query), values, strict=True):
        y = layer_norm(tgfe.attention_norm, v + weighted([q @ k / math.sqrt(4) for k in values], values))
        expected.append(layer_norm(tgfe.feed_norm, y + linear(tgfe.feed[2], np.maximum(linear(tgfe.feed[0], y), 0))))
    close(tgfe(query, stage)[0].flatten(1).T, expected)


def test_eq_4_the_middle_stage_asks_and_passes_on():
    tmgfe, stages = scrambled(Tmgfe(8, 6)), list(torch.randn(3, 1, 8, 3, 3))
    first, middle, last = (mfe(stage) for mfe, stage in zip(tmgfe.mfe, stages, strict=True))
    expected = [tmgfe.low(query=middle, stage=first), middle, tmgfe.high(query=middle, stage=last)]
    close(torch.cat(tmgfe(stages)), array(torch.cat(expected)))


def test_eq_1_three_stages_are_joined_and_the_template_is_cut_after_tmgfe():
    network, crop = SiameseNetwork(SMALL).eval(), 255 * torch.rand(1, 3, 127, 127)
    stages = [narrow(stage) for narrow, stage in zip(network.neck, network.backbone(crop), strict=True)]
    assert [stage.shape for stage in stages] == [(1, 32, 15, 15)] * 3
    template = network.template(crop)
    close(template, np.concatenate([array(stage)[:, :, 4:11, 4:11] for stage in network.tmgfe(stages)], 1))
    assert [part.shape[1:] for part in network(template, torch.rand(1, 3, 255, 255))] == [
        (n, 25, 25) for n in (2, 4, 1)
    ]


def test_eq_9_each_channel_of_each_pair_is_correlated_alone():
    search, template, expected = torch.randn(2, 3, 5, 5), torch.randn(2, 3, 3, 3), np.zeros((2, 3, 3, 3))
    for pair, channel, i, j in np.ndindex(expected.shape):
        expected[pair, channel, i, j] = (search[pair, channel, i : i + 3, j : j + 3] * template[pair, channel]).sum()
    close(correlate_depthwise(search, template), expected)


@pytest.mark.parametrize(("alpha", "beta"), [(0.7, 0), (0, -0.4), (0.7, -0.4)])
def test_eq_10_to_14_channel_and_position_attention(alpha, beta):
    pham, response = scrambled(Pham(4)), torch.randn(1, 4, 2, 3)
    pham.alpha.data[:], pham.beta.data[:] = alpha, beta
    r = positions(response)
    e, f = (np.array([linear(layer, v) for v in r]) for layer in (pham.channel_projection, pham.position_projection))
    k = np.array([alpha * weighted([e_i @ r_j for e_i in e.T], r.T) + r_j for r_j in r.T]).T
    s = np.array([beta * weighted([f_i @ r_j for f_i in f], r) + r_j for r_j in r])
    close(pham(response)[0].flatten(1).T, s + k + r)


def test_a_fresh_pham_only_triples():
    response = torch.randn(1, 4, 2, 3)
    close(Pham(4)(response), 3 * array(response))


def test_eq_15_a_box_lies_its_sides_away_from_its_cell():
    sides = torch.tensor([10.0, 20, 30, 40]).reshape(1, 4, 1, 1).expand(1, 4, 25, 25)
    classes = torch.tensor([0, math.log(3)]).reshape(1, 2, 1, 1).expand(1, 2, 25, 25)
    scores, boxes = AnchorFreeHead(1, 32, pham=False).decode(Prediction(classes, sides))
    close(scores, np.full((1, 25, 25, 1), 0.75))
    close(boxes[0, 12, 13, 0], [135.5 - 10, 127.5 - 20, 135.5 + 30, 127.5 + 40])


def test_anchors_decode_in_the_published_channel_order():
    classes, offsets = torch.zeros(1, 10, 25, 25), torch.zeros(1, 20, 25, 25)
    classes[0, 5 + 3, 12, 13] = math.log(3)
    offsets[0, [3, 8, 13, 18], 12, 13] = torch.tensor([0.5, -0.25, math.log(2), 0])  # the 40 × 80 anchor
    scores, boxes = AnchorHead(1, 32).decode(Prediction(classes, offsets))
    close(scores[0, 12, 13], [0.5, 0.5, 0.5, 0.75, 0.5])
    close(boxes[0, 12, 13, 3], [155.5 - 40, 107.5 - 40, 155.5 + 40, 107.5 + 40])
    close(boxes[0, 12, 12, :, 2:] - boxes[0, 12, 12, :, :2], [(104, 32), (88, 40), (64, 64), (40, 80), (32, 96)])


def test_eq_15_to_20_the_three_losses():
    prediction = Prediction(torch.randn(2, 2, 5, 5), 20 * torch.rand(2, 4, 5, 5) + 1, torch.randn(2, 1, 5, 5))
    boxes = [(35, 30, 58, 50), (39.5, 41, 70, 60)]  # a cell on the second's left edge is outside
    positive, negative, regression, centre = [], [], [], []
    for pair, row, column in np.ndindex(2, 5, 5):
        (x0, y0, x1, y1), x, y = boxes[pair], 31.5 + 8 * column, 31.5 + 8 * row
        logits, guess, (centreness,) = (array(part)[pair, :, row, column] for part in prediction)
        left, top, right, bottom = truth = np.array([x - x0, y - y0, x1 - x, y1 - y])
        chance = math.exp(logits[1]) / np.exp(logits).sum()
        if min(truth) <= 0:
            negative.append(-math.log(1 - chance))
            continue
        positive.append(-math.log(chance))
        areas = [(s[0] + s[2]) * (s[1] + s[3]) for s in (np.minimum(truth, guess), truth, guess)]
        regression.append(-math.log(areas[0] / (areas[1] + areas[2] - areas[0])))
        c = math.sqrt(min(left, right) / max(left, right) * min(top, bottom) / max(top, bottom))
        p = 1 / (1 + math.exp(-centreness))
        centre.append(-c * math.log(p) - (1 - c) * math.log(1 - p))
    losses = anchor_free_losses(prediction, torch.tensor(boxes))
    close(losses["box"], np.mean(regression))
    close(losses["class"], 0.5 * np.mean(positive) + 0.5 * np.mean(negative))
    close(losses["centre"], np.mean(centre))


def test_eq_21_weighs_the_losses_and_every_weight_takes_part():
    objective = SiameseObjective(SiameseNetwork(SMALL), read_recipe("tmgfe-pham").loss_weights)
    figures = objective(
        255 * torch.rand(1, 127, 127, 3), 255 * torch.rand(1, 255, 255, 3), torch.tensor([[90.0, 90, 160, 150]])
    )
    close(figures["loss"], array(figures["class"] + figures["centre"] + 3 * figures["box"]))
    figures["loss"].backward()
    assert all(weight.grad is not None for weight in objective.parameters())  # DDP requires it


@pytest.mark.parametrize(
    ("name", "epochs", "rates"),
    [
        ("tmgfe-pham", 20, {0: 0.001, 2.5: 0.003, 5: 0.005, 19.9999: 0.0005}),
        ("siamreid", 120, {0: 0.001, 5: 0.0055, 10: 0.01, 39.9: 0.01, 40: 0.001, 69.9: 0.001, 70: 1e-4, 119: 1e-4}),
    ],
)
def test_the_papers_schedules_stretch_over_the_steps(name, epochs, rates):
    recipe = read_recipe(name, ["steps=1200000"])
    assert {epoch: recipe.rate_at(round(epoch / epochs * 1200000)) for epoch in rates} == pytest.approx(rates, rel=1e-3)
