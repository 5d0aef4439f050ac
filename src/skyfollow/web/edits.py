"""What the page can ask of a project."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field

from skyfollow.box import Box
from skyfollow.tracking.inputs import MOST_TARGETS, checked_box
from skyfollow.web.pictures import Reader
from skyfollow.web.project import Project, Targets
from skyfollow.web.project_file import Colour, Name
from skyfollow.web.runner import Runner
from skyfollow.web.targets import COLOURS, Kind, Step, Target

FrameNumber = Annotated[int, Field(ge=0)]


class Add(BaseModel):
    action: Literal["add"]
    frame: FrameNumber
    box: Box


class Mark(BaseModel):
    action: Literal["mark"]
    target: int
    frame: FrameNumber
    kind: Kind | None  # None takes the frame's mark away
    box: Box | None = None


class Describe(BaseModel):
    action: Literal["describe"]
    target: int
    name: Name | None = None
    colour: Colour | None = None


class Delete(BaseModel):
    action: Literal["delete"]
    target: int


class Start(BaseModel):
    action: Literal["track"]
    steps: list[Step]


class Order(BaseModel):
    action: Literal["stop", "undo", "redo"]


Edit = Annotated[Add | Mark | Describe | Delete | Start | Order, Field(discriminator="action")]


def apply(edit: Edit, project: Project, runner: Runner, reader: Reader) -> None:
    match edit:
        case Add():
            box = _checked(edit.box, edit.frame, reader)
            project.change(lambda targets: _added(targets, edit.frame, box))
        case Mark():
            _pixels(edit.frame, reader)
            given = _checked(edit.box, edit.frame, reader) if edit.kind == "box" else None
            project.change_one(edit.target, lambda target: target.marked(edit.frame, edit.kind, given))
        case Describe():
            changes = edit.model_dump(include={"name", "colour"}, exclude_none=True)
            project.change_one(edit.target, lambda target: replace(target, **changes))
        case Delete():
            project.change(lambda targets: tuple(target for target in targets if target.id != edit.target))
        case Start():
            for stretch in (s for target in project.targets for s in target.stretches if s.step in edit.steps):
                stretch.is_wanted = True
        case Order():
            {"stop": runner.stop, "undo": project.undo, "redo": project.redo}[edit.action]()


def _checked(box: Box | None, frame: int, reader: Reader) -> Box:
    """The box is kept as it was given, since the command that repeats the work gets it that way too."""
    if box is None:
        raise ValueError("a box is missing")
    checked_box(box, _pixels(frame, reader))
    return box


def _pixels(index: int, reader: Reader) -> np.ndarray:
    frame = reader.frame(index)
    if frame.index != index:
        raise ValueError(f"frame {index} is damaged and does not decode: mark the target in another")
    return frame.pixels


def _added(targets: Targets, frame: int, box: Box) -> Targets:
    if len(targets) >= MOST_TARGETS:
        raise ValueError(f"the limit is {MOST_TARGETS} targets")
    used = [target.colour for target in targets]
    number = max((target.id for target in targets), default=0) + 1
    return (*targets, Target.begin(number, min(COLOURS, key=used.count), frame, box))
