"""What the journal says about runs: the part of the fold that the engine is replayed from."""

from collections.abc import Callable
from dataclasses import dataclass, field

from csp.gateway.state.transcript import ReadRecord
from csp.protocol.records import (
    ActionEnded,
    ActionRecord,
    Claimed,
    CommandStarted,
    DecisionMade,
    Delivery,
    Message,
    Record,
    Revealed,
    RunEnded,
    RunStarted,
    SealedMessage,
    Tallied,
    TurnTimed,
)
from csp.protocol.runs import TurnRef

_FREE_INTERNAL_MESSAGES = 3


@dataclass
class ActionState:
    """What the journal says about one action of a run: a turn, a command or a goal's request."""

    prompt: Message | None = None  # if it is a turn
    command: str = ""  # as it is shown
    timed: TurnTimed | None = None  # its clock, if that was ever set
    decided: list[DecisionMade] = field(default_factory=list)  # by tool, while the turn went on
    starts: int = 0  # if it is a command, or something that waits for the human
    internal_messages: int = 0  # what the gateway has told its seat meanwhile, such as the log
    ended_at: int = 0  # a seq. Steps resume in this order, so a replay numbers actions alike
    text: str | None = None  # the answer, or the command's output
    last_lines: int = 0
    status: int | None = None
    reason: str = ""  # why there is no answer
    was_cut_off: bool = False  # a command, by a restart of the gateway
    is_sealed: bool = False

    @property
    def decision_text(self) -> str:
        """What its seat has decided by tool, worded as an answer would have it."""
        blocks = (f"DECISION: {record.option}\n\n{record.reason}" for record in self.decided)
        return "\n\n".join(dict.fromkeys(block.strip() for block in blocks))

    @property
    def is_done(self) -> bool:
        return bool(self.ended_at)

    @property
    def seat(self) -> str:
        return self.prompt.to[0] if self.prompt and self.prompt.to else ""


@dataclass
class Run:
    started: RunStarted
    tasks: dict[int, ActionState] = field(default_factory=dict)
    tasks_before_a_restart: int = 0  # the highest number that its earlier steps had given out
    ended: RunEnded | None = None
    is_sealed: bool = False

    @property
    def id(self) -> int:
        return self.started.seq

    @property
    def turns(self) -> int:
        """How often it has woken a seat."""
        return sum(bool(task.prompt and task.prompt.wakes) for task in self.tasks.values())

    def has_seat(self, name: str) -> bool:
        cast = self.started.setup.cast
        takes_part = (name in cast[role] for role in cast if role not in ("human", "orchestrator"))
        return any(takes_part)

    def open_turns(self) -> list[Message]:
        """Return the prompts that await an answer."""
        return [task.prompt for task in self.tasks.values() if task.prompt and not task.is_done]


@dataclass
class Runs:
    """All runs of a room. One that has ended is read back from the journal when it is needed."""

    read_record: ReadRecord | None = field(default=None, compare=False)
    extensions: list[Callable[["Runs", Record], None]] = field(default_factory=list, compare=False)
    open: dict[int, Run] = field(default_factory=dict)
    sealed: set[str] = field(default_factory=set)  # the seats whose words are all withheld
    withheld: dict[int, Message] = field(default_factory=dict)
    record_seqs: dict[int, list[int]] = field(default_factory=dict)  # for every run, its records
    keys: dict[tuple[str, str], int] = field(default_factory=dict)  # (by, idempotency key) -> run
    _cached: dict[int, Run] = field(default_factory=dict)

    @property
    def current(self) -> Run | None:
        """The run in the foreground, if there is one."""
        foreground = (run for run in self.open.values() if not run.started.is_in_the_background)
        return next(foreground, None)

    def get(self, run: int) -> Run:
        if run in self._cached or self.read_record is None:
            return self._cached[run]
        refolded = Runs(extensions=self.extensions)
        for seq in self.record_seqs[run]:
            refolded.apply(self.read_record(seq))
        return refolded.get(run)

    def evict_cached(self, stored: int) -> None:
        """Forget the runs that are over and can now be read back."""
        if self.withheld:
            return
        for run in list(self._cached.values()):
            if run.ended and self.record_seqs[run.id][-1] <= stored:
                del self._cached[run.id]

    def is_open(self, turn: TurnRef) -> bool:
        return turn.run in self.open and not self.open[turn.run].tasks[turn.task].is_done

    def is_exempt_from_hops(self, message: Message) -> bool:
        """Whether a run's own limits cover this message, so that it counts as no hop."""
        task = self._open_turn_of_recipient(message)
        return bool(message.turn or (task and task.internal_messages < _FREE_INTERNAL_MESSAGES))

    def apply(self, record: Record) -> None:
        match record:
            case Message():
                self._apply_message(record)
            case Claimed() | Delivery():  # most of a journal, so a replay is spared the rest
                pass
            case RunStarted():
                self.open[record.seq] = self._cached[record.seq] = Run(record)
                self.record_seqs[record.seq] = [record.seq]
                if record.key is not None:
                    self.keys[record.by, record.key] = record.seq
            case SealedMessage():
                self.withheld[record.seq] = record.message
                self._take_answer(record, record.message)
            case CommandStarted():
                task = self._task(record, record)
                task.starts += 1
                task.command = record.command
            case ActionEnded():
                task = self._task(record, record)
                task.ended_at = record.seq
                task.reason = record.reason
                task.text = record.output
                task.status = record.status
                task.was_cut_off = record.cause == "cut_off"
            case TurnTimed():
                self._task(record, record).timed = record
            case DecisionMade():
                self._task(record, record).decided.append(record)
            case Tallied():
                self._task(record, record).ended_at = record.seq
            case Revealed():
                self._task(record, record).ended_at = record.seq
                self._unseal(self.get(record.run))
            case RunEnded():
                self.changed_by(record, record.run).ended = record
                self.open.pop(record.run, None)
                self._unseal(self.get(record.run))
            case _:
                for apply in self.extensions:
                    apply(self, record)

    def _unseal(self, run: Run) -> None:
        run.is_sealed = False
        if not run.started.is_in_the_background:
            self.sealed.clear()

    def _apply_message(self, message: Message) -> None:
        if message.reveals:
            del self.withheld[message.reveals]
        if message.turn and message.is_internal:
            self._task(message, message.turn).prompt = message
            if message.turn.sealed:
                run = self.get(message.turn.run)
                run.is_sealed = True
                if not run.started.is_in_the_background:
                    self.sealed.update(message.to)
        elif task := self._open_turn_of_recipient(message):
            task.internal_messages += 1
        else:
            self._take_answer(message, message)

    def _open_turn_of_recipient(self, message: Message) -> ActionState | None:
        if not (self.open and message.is_internal):
            return None
        tasks = (task for run in self.open.values() for task in run.tasks.values())
        return next((t for t in tasks if [t.seat] == message.to and not t.is_done), None)

    def _take_answer(self, record: Record, message: Message) -> None:
        if message.turn and not message.late:
            task = self._task(record, message.turn)
            task.ended_at = record.seq
            task.text = message.content
            task.last_lines = message.last_lines
            task.is_sealed = isinstance(record, SealedMessage)

    def _task(self, record: Record, of: TurnRef | ActionRecord) -> ActionState:
        return self.changed_by(record, of.run).tasks.setdefault(of.task, ActionState())

    def changed_by(self, record: Record, run: int) -> Run:
        """Return the run that this record changes, and add the record to its trail."""
        self._cached[run] = self.get(run)
        self.record_seqs[run].append(record.seq)
        return self._cached[run]
