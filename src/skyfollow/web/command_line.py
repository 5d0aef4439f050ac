"""The `skyfollow track` command that does what was done in the page."""

import os
import shlex
import subprocess
from collections.abc import Sequence

from skyfollow.media.video import Video
from skyfollow.web.exports import FORMATS, file_name, names_by_number, samples_by_frame
from skyfollow.web.project import Targets


def equivalent_command(video: Video, targets: Targets, format: str, options: Sequence[str]) -> tuple[str, str]:
    """The command, and a note on what it needs or cannot repeat. `options` are those that both verbs take."""
    if not targets:
        raise ValueError("there is no target yet")
    words, notes = ["skyfollow", "track", *map(str, video.paths)], []
    origins = {target.origin for target in targets}
    if len(origins) == 1 and not any(stretch.box for target in targets for stretch in target.side(1)[1:]):
        for target in targets:
            words += ["--box", ",".join(str(value).removesuffix(".0") for value in target.box)]
        words += ["--start", str(targets[0].origin)] if targets[0].origin else []
    else:
        words += ["--boxes", file_name(video, "boxes")]
        notes.append(f"It reads the export “{FORMATS['boxes'].title}”.")
    words += [word for number, name in names_by_number(targets).items() for word in ("--name", f"{number}={name}")]
    spans = [(min(frames), max(frames)) for frames in (samples_by_frame(target, video) for target in targets)]
    last = max(end for _, end in spans)
    is_backward = any(first < target.origin for (first, _), target in zip(spans, targets, strict=True))
    words += ["--end", str(last)] * (last < video.count - 1) + ["--backward"] * is_backward
    if spans != [(0 if is_backward else target.origin, last) for target in targets]:
        notes.append("It also tracks frames that you have not.")
    if any(not s.box or s.frame < target.origin for target in targets for s in target.stretches):
        notes.append("It cannot repeat absences, or corrections before a target's first box.")
    format = "csv" if format == "boxes" else format
    words += [*options, FORMATS[format].option, file_name(video, format)]
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(words), " ".join(notes)
