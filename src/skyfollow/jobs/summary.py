"""What a job came to, in one line."""

import time
from dataclasses import dataclass, field

from skyfollow.jobs.follow import Step


@dataclass
class Summary:
    frames: int = 0
    rows: int = 0
    found: int = 0
    ids: set[int] = field(default_factory=set)
    began: float = field(default_factory=time.perf_counter)

    def add(self, step: Step) -> None:
        if not step.stalled:
            self.frames += 1
            self.rows += len(step.results)
            self.found += sum(result.found for result in step.results.values())
            self.ids.update(step.results)

    def __str__(self) -> str:
        seconds, share = time.perf_counter() - self.began, 100 * self.found // max(self.rows, 1)
        counts = f"{counted(len(self.ids), 'target')}, {counted(self.frames, 'frame')}"
        return f"{counts}, found in {share}%, {seconds:.1f} s ({self.frames / seconds:.0f} frames/s)"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
