"""Take a checkpoint at the start and at the end of each turn, and say what lies between them."""

import asyncio
import contextlib
import hashlib
import os
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from csp.checkpoints import checkpoint, comparison
from csp.checkpoints.checkpoint import Checkpoint
from csp.checkpoints.store import Change, Store, facts_of
from csp.gateway.hub import Hub
from csp.gateway.services.changes.authorship import Authorship
from csp.gateway.state.room_state import Seat
from csp.protocol.changes import FileChange, TurnChanges
from csp.protocol.errors import CspError
from csp.protocol.records import Record, TurnChanged
from csp.protocol.text import one_line
from csp.protocol.usage import UsageUpdate
from csp.storage.home import RoomHome
from csp.system.tasks import start_task

_WORKING = ("busy", "asking")
_REPLY_SECONDS = 2.0  # by which a reply can come after its seat is idle
_NOTICE_SECONDS = 0.5  # by which the gateway can learn late of a turn that it did not deliver
_TURNS_BETWEEN_PRUNES = 50
_NO_START = "CSP did not see this turn start"
_ELSEWHERE = "the seat runs on another machine"


@dataclass(eq=False)
class _Turn:
    authorship: Authorship
    start: Checkpoint | None = None
    problem: str = ""  # why its changes cannot be known
    messages: list[int] = field(default_factory=list)
    is_ending: bool = False


class ChangeTracker:
    def __init__(self, home: RoomHome, hub: Hub) -> None:
        self.store = Store(home.checkpoints)
        self._hub = hub
        self._room = hub.room
        self._turns: dict[str, _Turn] = {}  # that are open, by seat
        self._latest: dict[Path, Checkpoint] = {}  # by the top of the repository
        self.lock = asyncio.Lock()  # while it is held, no turn starts or ends
        self._caches = tempfile.TemporaryDirectory(prefix="csp-checkpoints-")
        self._turns_until_a_prune = 1

    def close(self) -> None:
        self._caches.cleanup()

    def working_in(self, root: Path) -> list[str]:
        """Return the seats that are in a turn in this repository."""
        starts = {name: turn.start for name, turn in self._turns.items()}
        return [name for name, start in starts.items() if start and start.root == root]

    async def begin(self, seat: Seat, was_delivered: bool = True) -> None:
        """Start a turn. If the seat is still answering, its open turn continues instead."""
        noticed = time.time()
        if seat.id in self._turns and (seat.submitted or not was_delivered):
            return
        await self.end_without_a_reply(seat)
        presence = self._room.presence[seat.id]
        turn = _Turn(Authorship(presence.reports_calls))
        async with self.lock:
            with _noting_problems(turn):
                if seat.via:
                    raise CspError(_ELSEWHERE)
                root = await asyncio.to_thread(checkpoint.root_of, presence.folder)
                turn.start = start = await self._take(root)
                if not was_delivered and _has_changed_since(start, noticed - _NOTICE_SECONDS):
                    raise CspError(_NO_START)
            self._turns[seat.id] = turn

    def note_prompt(self, seat: Seat, messages: list[int]) -> None:
        if turn := self._turns.get(seat.id):
            turn.messages += messages

    def note_return(self, seat: Seat, messages: list[int]) -> None:
        """The CLI has not got these messages. A turn that had only them never began."""
        turn = self._turns.get(seat.id)
        if turn and set(turn.messages) <= set(messages) and not seat.submitted:
            del self._turns[seat.id]

    def note_calls(self, seat: Seat, usage: UsageUpdate) -> None:
        if (turn := self._turns.get(seat.id)) and turn.start:
            root = turn.start.root
            edits = (os.path.relpath(os.path.realpath(path), root) for path in usage.edits)
            turn.authorship.edits.update(edits)
            turn.authorship.commands += usage.commands

    async def end(self, seat: Seat) -> TurnChanges:
        async with self.lock:
            turn = self._turns.get(seat.id)
            if turn is None:
                return TurnChanges(files=None, note=_ELSEWHERE if seat.via else _NO_START)
            try:
                with _noting_problems(turn):
                    if turn.start and not turn.problem:
                        return await self._measure(turn.start, turn.authorship)
                return TurnChanges(files=None, note=turn.problem)
            finally:
                self._turns.pop(seat.id, None)

    async def end_without_a_reply(self, seat: Seat) -> None:
        if seat.id in self._turns:
            self.report(seat, await self.end(seat))

    async def end_those_that_are_over(self) -> None:
        """Do not wait any longer for their replies."""
        for name, turn in list(self._turns.items()):
            await self._end_if_over(name, turn)

    def report(self, seat: Seat, changes: TurnChanges) -> None:
        """Tell the human of changes that no reply shows, so that they too can be undone."""
        if changes.files:
            self._room.emit(TurnChanged(seat=seat.id, changes=changes))
            self._hub.publish()

    def follow(self, _: list[Record]) -> None:
        """End each turn that seems to be over, unless its reply comes soon."""
        for name, turn in self._turns.items():
            if not turn.is_ending and self._seems_over(name, turn):
                turn.is_ending = True
                start_task(self._end_soon(name, turn))

    def described(self, root: Path, changes: Mapping[str, Change]) -> TurnChanges:
        """Keep the changes, and return what the journal is to have. It blocks."""
        if not changes:
            return TurnChanges(files=[])
        tree = self.store.keep(changes)
        return TurnChanges(
            files=file_changes(self.store.line_counts(tree, changes)),
            not_kept=[as_shown(path) for path, change in changes.items() if not change.is_kept],
            tree=tree,
            folder=as_shown(str(root)),
        )

    async def _measure(self, start: Checkpoint, authorship: Authorship) -> TurnChanges:
        end = await self._take(start.root)
        changes = await asyncio.to_thread(comparison.changes_between, self.store, start, end)
        described = await asyncio.to_thread(self.described, start.root, changes)
        others = {as_shown(path): authorship.others_who_may_have_changed(path) for path in changes}
        if changes or end.uncommitted:
            self._turns_until_a_prune -= 1
            start_task(self._prune_if_due())
        return described.model_copy(update={"shared": {p: n for p, n in others.items() if n}})

    async def _take(self, root: Path) -> Checkpoint:
        """Take a checkpoint. What has changed since the last is shared by the turns open now."""
        earlier = self._latest.get(root)
        cache = Path(self._caches.name, hashlib.sha256(os.fsencode(root)).hexdigest())
        cache.parent.mkdir(mode=0o700, exist_ok=True)  # some systems sweep the temporary folder
        taken = await asyncio.to_thread(checkpoint.take, self.store, root, cache)
        seats = set(self.working_in(root))
        if earlier and len(seats) > 1:
            paths = await asyncio.to_thread(comparison.paths_touched, earlier, taken)
            for name in seats & self._turns.keys():
                self._turns[name].authorship.note_overlap(paths, seats - {name})
        self._latest[root] = taken
        return taken

    async def _prune_if_due(self) -> None:
        async with self.lock:
            if self._turns_until_a_prune <= 0 and not self._turns:  # those need their checkpoints
                self._turns_until_a_prune = _TURNS_BETWEEN_PRUNES
                self._latest.clear()
                self._caches.cleanup()
                await asyncio.to_thread(self.store.prune, time.time())

    def _seems_over(self, name: str, turn: _Turn) -> bool:
        seat = self._room.state.seats.get(name)
        if seat is None or seat.exit_status is not None:
            return True
        is_awaited = not {*seat.claimed, *seat.submitted}.isdisjoint(turn.messages)
        return not (is_awaited or self._room.presence[name].state in _WORKING)

    async def _end_soon(self, name: str, turn: _Turn) -> None:
        await asyncio.sleep(_REPLY_SECONDS)
        turn.is_ending = False
        await self._end_if_over(name, turn)

    async def _end_if_over(self, name: str, turn: _Turn) -> None:
        if self._turns.get(name) is turn and self._seems_over(name, turn):
            await self.end_without_a_reply(self._room.state.seats.get(name) or Seat(name, "agent"))


def as_shown(path: str) -> str:
    """Return a file's name as valid text, whatever bytes it has."""
    return os.fsencode(path).decode(errors="backslashreplace")


def file_changes(counts: Mapping[str, tuple[int, int]]) -> list[FileChange]:
    return [
        FileChange(path=as_shown(path), added=added, removed=removed)
        for path, (added, removed) in sorted(counts.items())
    ]


def _has_changed_since(taken: Checkpoint, moment: float) -> bool:
    found = (facts_of(taken.root, path) for path in taken.uncommitted)
    return any(facts and facts.st_ctime > moment for facts in found)


@contextlib.contextmanager
def _noting_problems(turn: _Turn) -> Iterator[None]:
    """A failure here must never keep a prompt or a reply from its way."""
    try:
        yield
    except (CspError, OSError) as error:
        turn.problem = one_line(str(error), 500)
