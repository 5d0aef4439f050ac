"""The trackers that can be run on a benchmark: our models, OpenCV's, and a user's own class."""

import hashlib
import inspect
import re
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from skyfollow.runtime.model_file import locate
from skyfollow.tracking.tracker import Tracker

PACKAGE = Path(__file__).parents[1]
MOST_TRACKERS = 64


@dataclass(frozen=True)
class Contender(ABC):
    name: str

    @abstractmethod
    def make(self) -> Any:
        """A fresh object with `init(frame, box)` and `update(frame)`."""

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """All that its boxes depend on. The report records it, and results are reused only while it is unchanged."""


@dataclass(frozen=True)
class OurModel(Contender):
    model: str  # a shipped name, or an absolute path
    device: str = "cpu"

    def make(self) -> Tracker:
        return Tracker(self.model, self.device)

    def identity(self) -> dict[str, Any]:
        code = sorted(path for part in ("tracking", "runtime") for path in (PACKAGE / part).rglob("*.py"))
        return {
            "source": f"skyfollow {version('skyfollow')} on {self.device}",
            "model_sha256": _hash(locate(self.model)),
            "code_sha256": _hash(*code),
        }


@dataclass(frozen=True)
class OpenCVTracker(Contender):
    kind: str  # as in cv2.Tracker<kind>_create
    settings: dict[str, str] = field(default_factory=dict)  # fields of its Params

    def make(self) -> "_OpenCVAdapter":
        create = getattr(cv2, f"Tracker{self.kind}_create")
        params = getattr(cv2, f"Tracker{self.kind}_Params")()
        known = [name for name in dir(params) if not name.startswith("_")]
        for name, text in self.settings.items():
            if name not in known:
                raise ValueError(f"OpenCV's {self.kind} has no setting {name!r}: choose from {', '.join(known)}")
            try:
                kind = type(getattr(params, name))
                setattr(params, name, {"true": True, "false": False}[text.lower()] if kind is bool else kind(text))
            except (KeyError, ValueError, TypeError):
                raise ValueError(f"OpenCV's {self.kind} cannot take {name}={text}") from None
        for name in known:
            if str(path := getattr(params, name)).endswith(".onnx") and not Path(path).is_file():
                raise FileNotFoundError(f"no weights {path}: add ,{name}=FILE to opencv:{self.kind.lower()}")
        try:
            return _OpenCVAdapter(create(params))
        except cv2.error as error:
            raise ValueError(f"OpenCV cannot make its {self.kind} tracker: {error.err}") from None

    def identity(self) -> dict[str, Any]:
        files = {name: Path(text) for name, text in self.settings.items() if Path(text).is_file()}
        plain = {name: text for name, text in self.settings.items() if name not in files}
        weights = {"model_sha256": _hash(*files.values())} if files else {}
        return {"source": f"OpenCV {cv2.__version__} {self.kind}", "settings": plain, **weights}


class _OpenCVAdapter:
    def __init__(self, tracker: Any) -> None:
        self.tracker = tracker

    def init(self, frame: np.ndarray, box: tuple[float, ...]) -> None:
        self.tracker.init(frame, tuple(round(value) for value in box))

    def update(self, frame: np.ndarray) -> tuple[Any, float] | None:
        try:
            found, box = self.tracker.update(frame)
        except cv2.error:  # some raise once their box has left the frame
            return None
        is_rated = isinstance(self.tracker, _RATED)
        return (box, self.tracker.getTrackingScore() if is_rated else 1.0) if found else None


_RATED = tuple(
    getattr(cv2, f"Tracker{kind}") for kind in ("Nano", "Vit", "DaSiamRPN") if hasattr(cv2, f"Tracker{kind}")
)


@dataclass(frozen=True)
class UserClass(Contender):
    module: str
    attribute: str
    folder: Path  # searched for the module, as `python -m` searches the working folder

    def make(self) -> Any:
        factory = self._factory()
        try:
            tracker = factory()
        except Exception as error:
            raise ValueError(f"{self.module}:{self.attribute}() raised {error!r}") from error
        if not (hasattr(tracker, "init") and hasattr(tracker, "update")):
            raise ValueError(f"{self.module}:{self.attribute} needs the methods init(frame, box) and update(frame)")
        return tracker

    def identity(self) -> dict[str, Any]:
        modules = inspect.getmodule(self._factory()), sys.modules[self.module]
        files = {Path(file) for module in modules if (file := getattr(module, "__file__", None))}
        return {"source": f"{self.module}:{self.attribute}", "code_sha256": _hash(*sorted(files))}

    def _factory(self) -> Any:
        if str(self.folder) not in sys.path:
            sys.path.insert(0, str(self.folder))
        try:
            return getattr(import_module(self.module), self.attribute)
        except Exception as error:
            raise ValueError(f"cannot load {self.module}:{self.attribute}: {error!r}") from error


def model_contender(text: str, device: str = "cpu") -> OurModel:
    """`[NAME=]MODEL`. A training run's `model.skyfollow` goes by its folder's name."""
    name, model = split_name(text)
    path = locate(model).absolute()
    name = name or (path.parent.name if path.stem == "model" else path.stem)
    return OurModel(name, model if path.stem == model and PACKAGE in path.parents else str(path), device)


def tracker_contender(text: str) -> Contender:
    """`[NAME=]opencv:KIND[,setting=value…]`, `[NAME=]module:Class` or `[NAME=]file.py:Class`."""
    name, text = split_name(text)
    if text.lower().startswith("opencv:"):
        wanted, *pairs = text.partition(":")[2].split(",")
        kinds = {
            found[1].lower(): found[1] for each in dir(cv2) if (found := re.fullmatch(r"Tracker(\w+)_create", each))
        }
        if (wanted := wanted.lower()) not in kinds:
            raise ValueError(f"this build of OpenCV has no tracker {wanted!r}: it has {', '.join(kinds)}")
        settings = {key.strip(): _absolute(value) for key, _, value in (pair.partition("=") for pair in pairs)}
        return OpenCVTracker(name or f"opencv-{wanted}", kinds[wanted], settings)
    module, _, attribute = text.rpartition(":")
    if not module or not attribute:
        raise ValueError(f"a tracker is module:Class or opencv:KIND, not {text!r}")
    if module.endswith(".py"):
        return UserClass(name or attribute, Path(module).stem, attribute, Path(module).expanduser().absolute().parent)
    return UserClass(name or attribute, module, attribute, Path.cwd())


def split_name(text: str) -> tuple[str | None, str]:
    """The NAME of `NAME=REST`, if it has one. A path with an equals sign in it has none."""
    found = re.fullmatch(r"([^=:/\\]+)=(.+)", text)
    return (found[1], found[2]) if found and not Path(text).exists() else (None, text)


def check_names(names: list[str]) -> None:
    """Each names a folder, also where letter case is ignored."""
    if not 1 <= len(names) <= MOST_TRACKERS:
        raise ValueError(f"a report compares from 1 to {MOST_TRACKERS} trackers, not {len(names)}")
    folded = [name.casefold() for name in names]
    for name in names:
        if not name.strip(". ") or re.search(r"[/\\\0]", name):
            raise ValueError(f"{name!r} cannot name a tracker")
        if folded.count(name.casefold()) > 1:
            raise ValueError(f"two trackers are called {name}: put NAME= before one of them")


def _absolute(value: str) -> str:
    path = Path(value).expanduser()
    return str(path.absolute()) if path.is_file() else value


def _hash(*files: Path) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
