"""Watching a model from outside, so that the tracker itself carries no timing or recording code."""

from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple

from skyfollow.runtime.graph import Graph
from skyfollow.runtime.model import Model
from skyfollow.runtime.model_file import ModelFile


class Call(NamedTuple):
    name: str  # a method of Model, or a graph: `search.onnx`
    arguments: tuple[Any, ...]  # a graph's first is its inputs by name
    seconds: float
    inside: tuple["Call", ...]


class ProbedModel(Model):
    """Notes every call of its methods and graphs. It serves one thread."""

    def __init__(self, file: ModelFile, device: str = "cpu", threads: int = 1) -> None:
        super().__init__(file, device, threads)
        self._calls: list[Call] = []
        for name, graph in vars(self).items():
            if isinstance(graph, Graph):
                graph.run = self._noted(f"{name.strip('_')}.onnx", graph.run)  # type: ignore[method-assign]
        for name in ("template", "search", "describe"):
            setattr(self, name, self._noted(name, getattr(self, name)))

    def take_calls(self) -> list[Call]:
        """The outermost calls since the last time."""
        calls, self._calls = self._calls, []
        return calls

    def _noted(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def noted(*arguments: Any, **options: Any) -> Any:
            before, start = self.take_calls(), perf_counter()
            answer = function(*arguments, **options)
            self._calls = [*before, Call(name, arguments, perf_counter() - start, tuple(self._calls))]
            return answer

        return noted
