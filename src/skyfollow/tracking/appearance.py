"""What the target and its look-alikes look like. Both memories are bounded."""

from typing import NamedTuple

import numpy as np

from skyfollow.tracking.rule import Sighting

MOST_VIEWS = 12
MOST_RIVALS = 48
SAME_VIEW = 0.92  # cosine above which a second identity adds nothing


class Appearance(NamedTuple):
    first: np.ndarray  # the template that a person gave
    recent: np.ndarray  # a running mean of later ones
    identity: np.ndarray  # [D]: a running mean of the target's identities, of unit length
    views: np.ndarray  # [V,D]: the dictionary of distinct identities; the first stays for good
    pictures: tuple[np.ndarray, ...]  # the pixels of each view
    rivals: np.ndarray  # [R,D]: identities of things that were seen beside the target

    @classmethod
    def of(cls, template: np.ndarray, identity: np.ndarray, picture: np.ndarray) -> "Appearance":
        return cls(template, template, identity, identity[None], (picture,), np.zeros((0, len(identity)), np.float32))

    def template(self, recent_share: float) -> np.ndarray:
        blend = self.first + np.float32(recent_share) * (self.recent - self.first)
        return blend / np.sqrt(np.einsum("...c,...c", blend, blend) + np.float32(1e-12))[..., None]

    def compare(self, identities: np.ndarray) -> tuple[list[float], list[float]]:
        """Each identity's cosine with the target, and with the nearest rival."""
        likeness = np.maximum(identities @ self.identity, (identities @ self.views.T).max(1))
        return likeness.tolist(), (identities @ self.rivals.T).max(1, initial=-1).tolist()

    def blended(self, template: np.ndarray, identity: np.ndarray, rate: float) -> "Appearance":
        mean = self.identity + np.float32(rate) * (identity - self.identity)
        recent = self.recent + np.float32(rate) * (template - self.recent)
        return self._replace(recent=recent, identity=mean / np.sqrt(mean @ mean + np.float32(1e-12)))

    def with_view(self, identity: np.ndarray, picture: np.ndarray) -> "Appearance":
        if (self.views @ identity).max() > SAME_VIEW:
            return self
        views, pictures = np.vstack([self.views, identity]), (*self.pictures, picture)
        if len(views) > MOST_VIEWS:
            spare = 1 + int((views @ views.T - 2 * np.eye(len(views)))[1:-1].max(1).argmax())
            views, pictures = np.delete(views, spare, 0), pictures[:spare] + pictures[spare + 1 :]
        return self._replace(views=views, pictures=pictures)

    def with_rivals(self, identities: list[np.ndarray]) -> "Appearance":
        rivals = self.rivals
        for identity in identities:
            rivals = np.vstack([rivals[rivals @ identity < SAME_VIEW], identity])
        return self._replace(rivals=rivals[-MOST_RIVALS:])

    def corrected(self, template: np.ndarray, identity: np.ndarray, picture: np.ndarray) -> "Appearance":
        """A given box outranks what was learnt: it is no rival, and a recent look that disagrees was a mistake."""
        rivals = self.rivals[self.rivals @ identity < SAME_VIEW]
        return self.with_view(identity, picture)._replace(
            first=template, recent=template, identity=identity, rivals=rivals
        )


def picture_of(sighting: Sighting) -> np.ndarray:
    """The sighting's pixels, from the crop that it was seen in."""
    pixels = sighting.response.pixels
    corners = sighting.response.crop.corners(sighting.box)
    left, top, right, bottom = (min(max(round(edge), 0), len(pixels) - 1) for edge in corners)
    return pixels[top : bottom + 1, left : right + 1].copy()
