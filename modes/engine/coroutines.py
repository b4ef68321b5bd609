"""Run the steps of one run concurrently.

A coroutine here is a generator that waits for one thing at a time. Only one runs at once, so
outcomes that come in the same order always lead to the same actions.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from csp.modes.engine.actions import Action, Outcome

T = TypeVar("T")


class Fork(NamedTuple):
    """Start these coroutines and wait for all. An error in one ends the rest, and is raised."""

    scripts: list["Playing[Any]"]


class Until(NamedTuple):
    """Wait until another coroutine has made the condition true."""

    condition: Callable[[], object]


Playing = Generator[list[Action] | Fork | Until, list[Outcome], T]


@dataclass
class Position:
    """The step and the round that a coroutine has reached."""

    step: str = ""
    round: int = 1


@dataclass(eq=False)
class StepCoroutine:
    """One generator of steps, and what it waits for."""

    script: Playing[Any]
    position: Position
    parent: "StepCoroutine | None" = None
    actions: dict[int, Action] = field(default_factory=dict)  # that it awaits, by their numbers
    is_ready: Callable[[], object] = lambda: True
    error: Exception | None = None  # raised by a coroutine that it has forked


class CoroutineScheduler:
    """Resumes coroutines in a fixed order. It keeps `position` at that of the running one."""

    def __init__(self, script: Playing[Any], position: Position, last_number: int = 0) -> None:
        self.all = [StepCoroutine(script, Position())]
        self.result: Any = None
        self._position = position
        self._last_number = last_number

    def resume(self, coroutine: StepCoroutine, outcomes: list[Outcome] | None = None) -> None:
        """Run until every coroutine waits for actions. An error of the root coroutine is raised."""
        self._play(coroutine, outcomes)
        while ready := next((s for s in self.all if not s.actions and s.is_ready()), None):
            self._play(ready, None)
        if self.all and not any(coroutine.actions for coroutine in self.all):
            raise RuntimeError("its steps wait for each other")

    def _play(self, coroutine: StepCoroutine, outcomes: list[Outcome] | None) -> None:
        here = self._position
        script = coroutine.script
        here.step = coroutine.position.step
        here.round = coroutine.position.round
        error = coroutine.error
        coroutine.error = None
        coroutine.actions = {}
        try:
            wanted = script.throw(error) if error else script.send(outcomes)  # type: ignore[arg-type]
        except StopIteration as stop:
            self.all.remove(coroutine)
            self.result = stop.value
        except Exception as raised:
            if coroutine.parent is None:
                raise
            self._drop_children(coroutine.parent)
            coroutine.parent.error = raised
            coroutine.parent.position = Position(here.step, here.round)
        else:
            coroutine.position = Position(here.step, here.round)
            self._await(coroutine, wanted)

    def _await(self, coroutine: StepCoroutine, wanted: object) -> None:
        match wanted:
            case Fork(scripts):
                self.all += [StepCoroutine(each, coroutine.position, coroutine) for each in scripts]
                coroutine.is_ready = lambda: not self._children(coroutine)
            case Until(condition):
                coroutine.is_ready = condition
            case list() if wanted and all(isinstance(action, Action) for action in wanted):
                coroutine.actions = dict(enumerate(wanted, self._last_number + 1))
                self._last_number += len(wanted)
            case _:
                raise TypeError("a step must write `yield from stage...`, and yield nothing else")

    def _children(self, parent: StepCoroutine) -> list[StepCoroutine]:
        return [coroutine for coroutine in self.all if coroutine.parent is parent]

    def _drop_children(self, parent: StepCoroutine) -> None:
        for child in self._children(parent):
            self._drop_children(child)
            self.all.remove(child)
