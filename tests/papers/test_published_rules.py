"""The rules of SiamReID, PySOT and SiamCAR, on a world whose matcher and embedder answer as the test says."""

import math
from typing import NamedTuple

import numpy as np
import pytest

from skyfollow.box import Box
from skyfollow.runtime.crops import CropRule
from skyfollow.runtime.model import Description, Response, load_model
from skyfollow.tracking.loop import Loop
from skyfollow.tracking.result import State
from skyfollow.tracking.rules import make_rule, rule_settings

PIXELS = np.zeros((720, 1280, 3), np.uint8)
START = Box.around(300, 300, 63.5, 63.5)  # its crops have a scale of 1


class Thing(NamedTuple):
    x: float  # from the start
    y: float = 0
    distance: float = 0  # 1 − cosine, from the target's first look
    match: float = 0.9
    size: tuple[float, float] = (63.5, 63.5)
    centreness: float = 1

    @property
    def box(self):
        return Box.around(300 + self.x, 300 + self.y, *self.size)


class World:
    crop = CropRule("context", 127, 255, "mean")

    def __init__(self, name, **settings):
        self.things, self.name = [Thing(0)], name
        self.loop = Loop(self, make_rule({"name": name, **settings}))
        self.track = self.loop.start(PIXELS, START)

    def show(self, *things):
        self.things = things
        (self.track,) = self.loop.advance([self.track], PIXELS)
        return self.track.result

    def prepare(self, sides):
        pass

    def template(self, frame, box):
        return np.zeros(1)

    def search(self, frame, crops, templates):
        return [self._respond(crop) for crop in crops]

    def _respond(self, crop):
        anchors = 1 if self.name == "siamcar" else 5
        scores, centreness = np.zeros((25, 25, anchors), np.float32), np.zeros((1, 25, 25), np.float32)
        boxes = np.tile(np.float32(crop.corners(self.things[0].box if self.things else START)), (25, 25, anchors, 1))
        for number, thing in enumerate(self.things):
            column, row = (
                round((at - mid) * crop.scale / 8) + 12 for at, mid in zip(thing.box.centre, crop, strict=False)
            )
            if 0 <= row < 25 and 0 <= column < 25:
                scores[row, column, number % anchors], centreness[0, row, column] = thing.match, thing.centreness
                boxes[row, column, number % anchors] = crop.corners(thing.box)
        extras = {"centreness": centreness} if anchors == 1 else {}
        return Response(crop, PIXELS[:255, :255], scores, boxes, extras)

    def describe(self, frame, response, boxes):
        cosines = [1 - min(self.things, key=lambda thing: thing.box.distance(box)).distance for box in boxes]
        return Description(None, np.array([(cosine, math.sqrt(1 - cosine**2)) for cosine in cosines]))


def is_on(result, thing):
    return result.found and result.box.distance(thing.box) < 0.01


def test_candidates_pass_the_threshold_and_do_not_repeat_each_other():
    result = World("siamreid").show(Thing(0), Thing(8, match=0.8), Thing(80, match=0.31), Thing(-80, match=0.29))
    assert is_on(result, Thing(0)) and [c.match for c in result.candidates] == pytest.approx([0.31])


@pytest.mark.parametrize(("distance", "winner"), [(0.26, 1), (0.24, 0)])
def test_eq_3_adds_the_position_scaled_from_nearest_to_farthest(distance, winner):
    things = Thing(-32, distance=distance), Thing(48), Thing(0, 96)  # position terms 0, 0.25 and 1
    assert is_on(World("siamreid").show(*things), things[winner])


def test_the_farthest_candidate_pays_a_whole_one_for_a_pixel():
    result = World("siamreid").show(Thing(-40, distance=0.45), Thing(41))
    assert is_on(result, Thing(-40))
    assert [(c.reason, c.likeness) for c in result.candidates] == [("farther away", pytest.approx(1))]


def test_when_lost_position_does_not_count_and_nothing_is_learnt():
    world = World("siamreid", save_gap=1)
    result = world.show(Thing(0, distance=0.6))
    assert (result.state, result.box, len(result.candidates)) == (State.LOST, START, 1)
    assert world.track.memory.total == pytest.approx([1, 0])
    assert is_on(world.show(Thing(0, distance=0.2), Thing(90, distance=0.1)), Thing(90))
    assert is_on(world.show(Thing(0), Thing(90, distance=0.3)), Thing(90))  # and counts again once found


def test_eq_1_compares_with_the_mean_of_features_saved_at_gaps():
    world = World("siamreid", save_gap=3)
    for distance in (0.1, 0.2, 0.4, 0.3, 0.1, 0.2, 0.3):  # the third and sixth are saved
        world.show(Thing(0, distance=distance))
    mean = np.mean([(1, 0), (0.6, 0.8), (0.8, 0.6)], axis=0)
    (other,) = world.show(Thing(0), Thing(80, distance=1)).candidates
    assert other.likeness == pytest.approx(mean[1] / np.linalg.norm(mean))


def test_the_search_area_grows_until_it_covers_the_frame_at_a_bounded_cost():
    world, far = World("siamreid", growth=1.5), Thing(950, 400)
    results = [world.show(far)]
    while not results[-1].found and len(results) < 20:
        results.append(world.show(far))
    assert is_on(results[-1], far) and [len(result.looks) for result in results[:4]] == [1, 4, 9, 9]
    assert len(world.show(far).looks) == 1


def test_the_memory_is_bounded_and_a_correction_keeps_it():
    world = World("siamreid", save_gap=1)
    for _ in range(20):
        world.show(Thing(0))
    world.show()
    world.things = [Thing(500)]
    memory = world.loop.start(PIXELS, Thing(500).box, known=world.track).memory
    assert memory.total == pytest.approx([22, 0]) and not memory.lost and len(world.loop.rule.views(memory)) == 8


def test_siamreid_follows_the_scene_with_the_shipped_models_identities(scene):
    loop = Loop(load_model(), make_rule({"name": "siamreid"}))
    track = loop.start(scene.frame(0), scene.truth(0))
    for index in range(1, len(scene)):
        pixels = PIXELS[:270, :480] if 20 <= index < 24 else scene.frame(index)
        (track,) = loop.advance([track], pixels)
        assert not (20 <= index < 24 and track.result.found)
    assert track.result.found and track.result.box.iou(scene.truth(index)) > 0.5


@pytest.mark.parametrize(("match", "winner"), [(0.87, 1), (0.85, 0)])
def test_pysot_trades_score_against_the_window(match, winner):
    things = Thing(0, match=0.5), Thing(48, match=match)  # 0.58 · 0.5 + 0.42 = 0.58 · 0.862 + 0.42 · 0.5
    assert is_on(World("siamrpn").show(*things), things[winner])


def test_pysot_eases_the_size_by_score_and_shape_penalty():
    result = World("siamrpn").show(Thing(8, match=0.8, size=(127, 63.5)))
    scale = math.sqrt((127 + 95.25) * (63.5 + 95.25)) / 127
    rate = 0.38 * 0.8 * math.exp(-(scale * 2 - 1) * 0.05)
    assert result.box == pytest.approx(Box.around(308, 300, 63.5 + rate * 63.5, 63.5), abs=1e-3)
    assert result.score == pytest.approx(0.8) and result.velocity == pytest.approx((240, 0), abs=1e-2)


def test_siamcar_takes_the_centre_from_the_map_and_not_from_the_box():
    result = World("siamcar").show(Thing(26), Thing(-24, centreness=0.2))  # in cells 15 and 9
    assert result.box == pytest.approx(Box.around(300 + round(15.5 * 193 / 25 - 0.5) - 96, 300, 63.5, 63.5), abs=0.01)


@pytest.mark.parametrize("name", ["siamrpn", "siamcar"])
def test_an_empty_response_leaves_the_box_in_place_and_not_found(name):
    result = World(name).show()
    assert not result.found and result.box == pytest.approx(START)


@pytest.mark.parametrize(
    "settings", [{"save_gap": 0}, {"most_crops": 1.5}, {"least_match": "high"}, {"growth": math.nan}]
)
def test_settings_are_checked(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        make_rule(rule_settings(make_rule({"name": "siamreid"})) | settings)
