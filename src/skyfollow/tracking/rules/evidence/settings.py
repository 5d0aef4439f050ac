"""The rule's settings. Evidence is in log odds, and distances are in target sizes, √(w·h)."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    identity: bool = True  # use the embedder and the memory of look-alikes

    # Where to look. Sides are in a crop's pixels, and multiples of 16; the model's own side serves a steady target.
    crowd_side: int = 112  # while a look-alike is near
    wide_side: int = 144  # after a miss
    zoom_out: float = 1.25  # how much smaller that crop shows the target, to see farther at the same cost
    sweep_side: int = 96  # each part of the search of the whole frame
    lost_pixels: int = 26000  # the crops of one frame without the target hold about this many
    first_survey: int = 24  # crops searched for look-alikes at the start
    survey_every: int = 24  # frames between later ones
    search_every: int = 1  # frames; in those between, a steady target is followed by its pixels if they allow it
    most_change: float = 0.25  # of those pixels, as a share of their contrast
    lost_after: int = 30  # missed frames, after which `occluded` becomes `lost`

    # What counts as evidence.
    match_weight: float = 2.2  # for the matcher's own log odds
    likeness_weight: float = 2.0  # in a crowd: against the log of the identity's distance, over the usual one
    sudden_weight: float = 1.8  # added to that while the last sighting is fresh: looks change slowly
    rival_weight: float = 4.0  # against the log of that distance over the distance from a known look-alike
    rival_margin: float = 0.15  # added to that log: a tie counts against
    rival_credit: float = 0.25  # how far that sum may fall under 0 until the target is lost; then strangers abound
    unbroken_rivalry: float = 0.4  # the share of that which counts against what has been in view all along
    neighbour_cost: float = 3.0  # for being where a look-alike was a frame ago
    near: float = 4.5  # for being where the target should be
    far: float = 0.5  # for being anywhere else, in a scene without look-alikes
    patience: float = 5.0  # against being far away; it is divided by 2 + the frames since the last sighting
    spread: float = 0.4  # the least distance at which `near` begins to fall
    growth: float = 1.0  # of that distance each frame without the target, in the target's usual prediction errors
    dilution: float = 1.3  # against the log of how much that distance has grown
    falloff: float = 3.0  # against the log of 1 + the squared distance, in those spreads
    shape_weight: float = 2.0  # against a change in log width and log height

    # What to believe.
    sure: float = 3.0  # evidence that needs no second look
    keep: float = -2.0  # evidence on which an unbroken track goes on; under 0 it is reported as occluded
    keep_for: int = 15  # frames, after which the search begins
    lead: float = -2.5  # evidence that is worth another look in the next frame
    confirm: int = 3  # frames that a find must last; half as many if it is sure
    challenge: float = 2.0  # by how much another object must look better than a recent find; twice that for others
    probation: int = 20  # frames after a find in which it must go on earning its place, and the search goes on
    credit: float = 0.3  # what a find starts them with, beyond the evidence from where it showed
    credit_rate: float = 0.05  # what it gains in each
    found_calibration: tuple[float, float] = (0.5, -1.0)  # slope and offset from evidence to the score's log odds
    missed_calibration: tuple[float, float] = (0.25, -0.5)  # the same, on frames where the target is not found

    # What to learn.
    learn_every: int = 3  # frames
    learn_odds: float = 2.0  # the least evidence to learn from
    learn_match: float = 0.75  # the least matcher score to learn from, as a share of the usual one
    learning_rate: float = 0.1  # the newest look's share of the recent template and identity
    recent_share: float | tuple[float, ...] = 0.5  # the recent look's share of each template; the rest is the first
    size_rate: float = 0.4  # the newest size's share of the box's
