"""Write a room's part of the audit trail, without holding up the room or filling the disk."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator

from csp.protocol.errors import Code, Refused
from csp.protocol.methods import DECIDE
from csp.protocol.records import Record
from csp.security import audit
from csp.storage.logs import log
from csp.system.tasks import start_task

_QUIET_SECONDS = 60.0


class AuditWriter:
    def __init__(self, room: str, stored: Callable[[int], Awaitable[None]]) -> None:
        """`stored(seq)` returns once the journal has that record on disk."""
        self._room = room
        self._stored = stored
        self._repeats: dict[tuple[str, str, int], tuple[int, str]] = {}  # -> (times, the last why)

    @contextlib.contextmanager
    def recording(self, event: audit.Event, who: str, what: str, detail: str) -> Iterator[None]:
        """Record the block as this event if it completes, and otherwise record its outcome."""
        with _or_refuse(what):
            action = audit.AuditAction(audit.AuditEntry(event, who, what, detail, self._room))
        try:
            with action:
                yield
        finally:
            start_task(self._sync())

    def allowed(self, event: audit.Event, who: str, what: str, detail: str) -> None:
        """Record what has happened already."""
        with _or_refuse(what):
            audit.append(audit.AuditEntry(event, who, what, detail, self._room))
        start_task(self._sync())

    def refused(self, who: str, what: str, error: Refused) -> None:
        """Record a refusal at once. Its repeats within a minute become one entry."""
        kind = (who, what, error.code)
        if kind in self._repeats:
            self._repeats[kind] = (self._repeats[kind][0] + 1, str(error))
        else:
            self._repeats[kind] = (1, str(error))
            self._write_while_it_repeats(kind)

    def follow(self, records: list[Record]) -> None:
        """Audit each approval that a rule has settled, since no call stands for that."""
        for record in records:
            if record.kind == "settled" and record.rule:
                event: audit.Event = "allowed" if record.outcome == "allow" else "refused"
                detail = f"{record.outcome} {record.id}"
                self.once_stored(record.seq, event, record.rule, DECIDE.name, detail)

    def once_stored(self, seq: int, event: audit.Event, who: str, what: str, detail: str) -> None:
        """Record what the journal's record `seq` brings about, once that is on disk."""

        async def record() -> None:
            with contextlib.suppress(Refused):  # then it did not happen, or the journal has it
                await self._stored(seq)
                self.allowed(event, who, what, detail)

        start_task(record())

    def close(self) -> None:
        for kind in list(self._repeats):
            self._write_while_it_repeats(kind)
        with contextlib.suppress(OSError):  # its tasks end with the event loop
            audit.sync()

    def _write_while_it_repeats(self, kind: tuple[str, str, int]) -> None:
        times, why = self._repeats.pop(kind, (0, ""))
        if not times:
            return
        self._repeats[kind] = (0, "")
        asyncio.get_running_loop().call_later(_QUIET_SECONDS, self._write_while_it_repeats, kind)
        try:
            audit.append(audit.AuditEntry("refused", kind[0], kind[1], why, self._room, times))
        except OSError as error:  # it is refused all the same
            log.error("cannot write the audit trail", cause=str(error))
        else:
            start_task(self._sync())

    async def _sync(self) -> None:
        try:
            await asyncio.to_thread(audit.sync)
        except OSError as error:
            log.error("cannot sync the audit trail", cause=str(error))


@contextlib.contextmanager
def _or_refuse(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"{what} must be audited, and {audit.path()} cannot be written"
        raise Refused(f"{cause}: {error.strerror}.", Code.NOT_STORED) from None
