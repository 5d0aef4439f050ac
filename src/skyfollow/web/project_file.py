"""The project file: JSON with every target's marks and results."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from skyfollow.box import Box
from skyfollow.media.track_files.writer import write_whole
from skyfollow.media.video import Video
from skyfollow.web.targets import Kind, Sample, Step, Stretch, Target

FORMAT = 1
MOST_BYTES = 2**31


def _line_of_text(name: str) -> str:
    if not name.isprintable():
        raise ValueError("it holds a character that cannot be printed")
    return name.strip()


Name = Annotated[str, Field(max_length=100), AfterValidator(_line_of_text)]
Colour = Annotated[str, Field(pattern=r"^#[0-9a-f]{6}$")]


class _Stretch(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    frame: int
    step: Step
    kind: Kind
    box: Box | None
    samples: list[Sample | None]


class _Target(BaseModel):
    id: int
    name: Name
    colour: Colour
    origin: int
    stretches: list[_Stretch]


class _Versioned(BaseModel):
    format: int


class _Project(_Versioned):
    size: tuple[int, int]  # of the video: width, height
    frames: int
    targets: list[_Target]


class ProjectFile:
    """It is replaced in one step, and only if it is still the file that was read or written last."""

    def __init__(self, path: Path, video: Video) -> None:
        self.path, self._video = path, video
        self._stamp = self._current_stamp()

    def read(self) -> tuple[Target, ...]:
        if self._stamp is None:
            return ()
        advice = "move it away to start afresh"
        if self.path.is_symlink() or self.path.stat().st_size > MOST_BYTES:
            raise ValueError(f"{self.path} is a link, or over the limit of {MOST_BYTES >> 30} GiB: {advice}")
        try:
            text = self.path.read_text("utf-8-sig")
            version = _Versioned.model_validate_json(text).format
            if version > FORMAT:
                raise ValueError(f"{self.path} has project format {version}, which needs a newer skyfollow")
            project = _Project.model_validate_json(text)
        except (ValidationError, UnicodeDecodeError):
            raise ValueError(f"{self.path} is damaged, or is not a skyfollow project: {advice}") from None
        if (project.size, project.frames) != (self._video.size, self._video.count):
            was = f"{project.frames} frames of {project.size[0]}×{project.size[1]}"
            raise ValueError(f"{self.path} belongs to another video, with {was}: {advice}")
        ids = {target.id for target in project.targets}
        if len(ids) < len(project.targets) or not all(_is_sound(one, project.frames) for one in project.targets):
            raise ValueError(f"{self.path} holds marks that contradict each other: {advice}")
        return tuple(
            Target(t.id, t.name, t.colour, t.origin, tuple(Stretch(**dict(stretch)) for stretch in t.stretches))
            for t in project.targets
        )

    def write(self, targets: Sequence[Target]) -> None:
        if self._current_stamp() not in (self._stamp, None):
            raise ValueError(f"another program changed {self.path.name}; export, then start skyfollow ui again")
        size, frames = self._video.size, self._video.count
        project = _Project.model_construct(format=FORMAT, size=size, frames=frames, targets=list(map(_saved, targets)))
        write_whole(self.path, [project.model_dump_json().encode()])
        self._stamp = self._current_stamp()

    def _current_stamp(self) -> tuple[int, int] | None:
        try:
            status = self.path.lstat()
        except FileNotFoundError:
            return None
        return status.st_mtime_ns, status.st_size


def _saved(target: Target) -> _Target:
    stretches = [
        _Stretch.model_construct(frame=s.frame, step=s.step, kind=s.kind, box=s.box, samples=s.samples[:])
        for s in target.stretches
    ]
    return _Target(id=target.id, name=target.name, colour=target.colour, origin=target.origin, stretches=stretches)


def _is_sound(target: _Target, frames: int) -> bool:
    kinds = {(stretch.frame, stretch.step): stretch.kind for stretch in target.stretches}
    return (
        len(kinds) == len(target.stretches)
        and kinds.get((target.origin, 1)) == kinds.get((target.origin, -1)) == "box"
        and all(0 <= frame < frames and (frame - target.origin) * step >= 0 for frame, step in kinds)
        and all((stretch.kind == "box") == (stretch.box is not None) for stretch in target.stretches)
    )
