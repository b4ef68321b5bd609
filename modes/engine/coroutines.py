"""Let the steps of one run go side by side.

A strand is a generator that waits for one thing at a time. Strands take turns, and never run at
once. So outcomes that come in the same order always lead to the same tasks.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from csp.modes.engine.actions import Outcome, Task

T = TypeVar("T")


class Fork(NamedTuple):
    """Wait until these have all ended. What one of them raises ends the rest, and is raised."""

    scripts: list["Playing[Any]"]


class Until(NamedTuple):
    """Wait for what another strand will bring about."""

    condition: Callable[[], object]


Playing = Generator[list[Task] | Fork | Until, list[Outcome], T]


@dataclass
class Position:
    step: str = ""
    round: int = 1


@dataclass(eq=False)
class StepCoroutine:
    script: Playing[Any]
    position: Position
    parent: "StepCoroutine | None" = None
    tasks: dict[int, Task] = field(default_factory=dict)  # that it awaits, by their numbers
    is_ready: Callable[[], object] = lambda: True
    error: Exception | None = None  # of one that it has forked


class CoroutineScheduler:
    """`position` is kept as that of the strand which plays."""

    def __init__(self, script: Playing[Any], position: Position, numbered: int = 0) -> None:
        self.all = [StepCoroutine(script, Position())]
        self.result: Any = None
        self._position, self._numbered = position, numbered

    def resume(self, strand: StepCoroutine, outcomes: list[Outcome] | None = None) -> None:
        """Play on until all wait for tasks. Raises what the first strand does."""
        self._play(strand, outcomes)
        while ready := next((s for s in self.all if not s.tasks and s.is_ready()), None):
            self._play(ready, None)
        if self.all and not any(strand.tasks for strand in self.all):
            raise RuntimeError("its steps wait for each other")

    def _play(self, strand: StepCoroutine, outcomes: list[Outcome] | None) -> None:
        here, script = self._position, strand.script
        here.step, here.round = strand.position.step, strand.position.round
        error, strand.error, strand.tasks = strand.error, None, {}
        try:
            wanted = script.throw(error) if error else script.send(outcomes)  # type: ignore[arg-type]
        except StopIteration as stop:
            self.all.remove(strand)
            self.result = stop.value
        except Exception as raised:
            if strand.parent is None:
                raise
            self._drop_those_of(strand.parent)
            strand.parent.error, strand.parent.position = raised, Position(here.step, here.round)
        else:
            strand.position = Position(here.step, here.round)
            self._await(strand, wanted)

    def _await(self, strand: StepCoroutine, wanted: object) -> None:
        match wanted:
            case Fork(scripts):
                self.all += [StepCoroutine(script, strand.position, strand) for script in scripts]
                strand.is_ready = lambda: all(other.parent is not strand for other in self.all)
            case Until(condition):
                strand.is_ready = condition
            case list() if wanted and all(isinstance(task, Task) for task in wanted):
                strand.tasks = dict(enumerate(wanted, self._numbered + 1))
                self._numbered += len(wanted)
            case _:
                raise TypeError("a step must write `yield from stage...`, and yield nothing else")

    def _drop_those_of(self, parent: StepCoroutine) -> None:
        for child in [strand for strand in self.all if strand.parent is parent]:
            self._drop_those_of(child)
            self.all.remove(child)
