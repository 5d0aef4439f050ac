"""The published matchers as settings: each is a design, and the rule that its authors track with."""

from typing import Any, NamedTuple

from skyfollow.networks.siamese import SiameseDesign


class Preset(NamedTuple):
    design: SiameseDesign
    rule: dict[str, Any]


_SIAMCAR_RULE = {"name": "siamcar", "shape_penalty": 0.04, "window_weight": 0.44, "size_rate": 0.33}
_SIAMMASK = SiameseDesign(shortcut=3, stages=(3,), head="anchors", tmgfe=False, pham=False)

PRESETS = {
    "tmgfe-pham": Preset(SiameseDesign(), _SIAMCAR_RULE),
    "siamcar": Preset(SiameseDesign(shortcut=3, tmgfe=False, pham=False), _SIAMCAR_RULE),
    "siamrpn++": Preset(
        SiameseDesign(shortcut=3, head="anchors", tmgfe=False, pham=False),
        {"name": "siamrpn", "shape_penalty": 0.05, "window_weight": 0.42, "size_rate": 0.38},
    ),
    "siammask": Preset(_SIAMMASK, {"name": "siamrpn", "shape_penalty": 0.1, "window_weight": 0.41, "size_rate": 0.32}),
}
