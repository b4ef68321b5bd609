"""What the journal says about runs: the part of the fold that the engine is replayed from."""

from dataclasses import dataclass, field

from csp.protocol.records import (
    CommandStarted,
    Message,
    Record,
    Revealed,
    RunEnded,
    RunStarted,
    Tallied,
    TaskEnded,
    Withheld,
)
from csp.protocol.runs import Turn

_FREE_ASIDES = 3


@dataclass
class Task:
    prompt: Message | None = None  # if it is a turn
    starts: int = 0  # if it is a command
    asides: int = 0  # what the gateway has told its seat meanwhile, such as the log
    is_done: bool = False
    text: str | None = None  # the answer, or the command's output
    status: int | None = None
    reason: str = ""  # why there is no answer
    is_sealed: bool = False

    @property
    def seat(self) -> str:
        return self.prompt.to[0] if self.prompt else ""


@dataclass
class Run:
    started: RunStarted
    tasks: dict[int, Task] = field(default_factory=dict)
    ended: RunEnded | None = None

    @property
    def id(self) -> int:
        return self.started.seq

    def has_seat(self, name: str) -> bool:
        cast = self.started.setup.cast
        takes_part = (name in cast[role] for role in cast if role not in ("human", "orchestrator"))
        return any(takes_part)

    def open_turns(self) -> list[Message]:
        """Return the prompts that await an answer."""
        return [task.prompt for task in self.tasks.values() if task.prompt and not task.is_done]


@dataclass
class Runs:
    all: dict[int, Run] = field(default_factory=dict)
    current: Run | None = None
    sealed: set[str] = field(default_factory=set)  # seats whose words are withheld
    withheld: dict[int, Message] = field(default_factory=dict)

    def is_open(self, turn: Turn) -> bool:
        run = self.all[turn.run]
        return run is self.current and not run.tasks[turn.task].is_done

    def bounds(self, message: Message) -> bool:
        """Whether the run has bounds of its own for this message, so that it is no hop."""
        task = self._turn_beside(message)
        return message.turn is not None or (task is not None and task.asides < _FREE_ASIDES)

    def apply(self, record: Record) -> None:
        match record:
            case RunStarted():
                self.current = self.all[record.seq] = Run(record)
            case Message():
                self._apply_message(record)
            case Withheld():
                self.withheld[record.seq] = record.message
                self._take_answer(record.message, is_sealed=True)
            case CommandStarted():
                self._task(record.run, record.task).starts += 1
            case TaskEnded():
                task = self._task(record.run, record.task)
                task.is_done, task.reason = True, record.reason
                task.text, task.status = record.output, record.status
            case Tallied():
                self._task(record.run, record.task).is_done = True
            case Revealed():
                self._task(record.run, record.task).is_done = True
                self.sealed.clear()
            case RunEnded():
                self.all[record.run].ended, self.current = record, None
                self.sealed.clear()

    def _apply_message(self, message: Message) -> None:
        if message.reveals:
            del self.withheld[message.reveals]
        if message.turn and message.is_aside:
            self._task(message.turn.run, message.turn.task).prompt = message
            self.sealed.update(message.to if message.turn.sealed else ())
        elif task := self._turn_beside(message):
            task.asides += 1
        else:
            self._take_answer(message, is_sealed=False)

    def _turn_beside(self, message: Message) -> Task | None:
        tasks = self.current.tasks.values() if self.current and message.is_aside else ()
        return next(
            (task for task in tasks if [task.seat] == message.to and not task.is_done), None
        )

    def _take_answer(self, message: Message, is_sealed: bool) -> None:
        if message.turn and not message.late:
            task = self._task(message.turn.run, message.turn.task)
            task.is_done, task.text, task.is_sealed = True, message.content, is_sealed

    def _task(self, run: int, number: int) -> Task:
        return self.all[run].tasks.setdefault(number, Task())
