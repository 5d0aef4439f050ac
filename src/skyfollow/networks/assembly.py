"""New models from the parts of others: a matcher with another embedder, or another rule."""

import zipfile
from pathlib import Path
from typing import Any

from skyfollow.networks import reid_file
from skyfollow.networks.importers import import_checkpoint
from skyfollow.networks.presets import PRESETS
from skyfollow.networks.siamese_file import pack_siamese
from skyfollow.runtime.model_file import ModelFile, shipped_names
from skyfollow.tracking.rules import make_rule, rule_settings


def is_matcher(file: ModelFile) -> bool:
    return "search.onnx" in file.members


def read_matcher(source: str) -> tuple[str, ModelFile]:
    """What a model or a published checkpoint is, and its model file."""
    path = Path(source).expanduser()
    if source in shipped_names() or _is_model(path):
        return source, ModelFile.read(source)
    kind, network = import_checkpoint(path)
    return kind, pack_siamese(network, PRESETS[kind].rule)


def _is_model(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:  # newer checkpoints are zips too
            return "model.json" in archive.namelist()
    except zipfile.BadZipFile:
        return False


def with_embedder(matcher: ModelFile, embedder: ModelFile) -> ModelFile:
    """The matcher, choosing among its candidates with this embedder and SiamReID's rule."""
    if "embedder" not in embedder.settings:
        raise ValueError("the model given as the embedder holds none: train one with a `reid` recipe")
    members = {name: embedder.members[name] for name in (reid_file.GRAPH, reid_file.WEIGHTS)}
    joined = ModelFile(matcher.settings | {"embedder": embedder.settings["embedder"]}, matcher.members | members)
    return with_rule(joined, "siamreid", {})


def with_rule(file: ModelFile, name: str | None, changes: dict[str, Any]) -> ModelFile:
    """The model with the named rule, or its own, and these settings changed."""
    if not is_matcher(file):
        raise ValueError("the model holds no matcher: give an embedder with --embedder, beside a model that tracks")
    own = file.settings["rule"]
    name = name or own["name"]
    rule = make_rule((own if name == own["name"] else {}) | changes | {"name": name})
    if unfit := [key for key, value in changes.items() if not isinstance(value, int | float | list)]:
        raise ValueError(f"the rule's setting {unfit[0]} must be a number, not {changes[unfit[0]]!r}")
    has_parts = {
        "evidence": "describe.onnx" in file.members,
        "siamreid": "describe.onnx" in file.members or reid_file.GRAPH in file.members,
        "siamcar": file.settings["network"].get("head") == "anchor-free",
    }
    if not has_parts.get(name, True):
        lacks = {"evidence": "the light network", "siamreid": "an embedder", "siamcar": "a head with centre-ness"}
        raise ValueError(f"the {name} rule needs {lacks[name]}, which this model lacks")
    return ModelFile(file.settings | {"rule": rule_settings(rule)}, file.members)
