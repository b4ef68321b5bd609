"""The room's one driver: it writes what commands decide, and tells those who listen."""

import asyncio
import contextlib
import os
import time
from collections.abc import Callable, Collection

from csp.config.csp_toml import Config
from csp.gateway.auth.audit_writer import AuditWriter
from csp.gateway.auth.login_links import LoginLinks
from csp.gateway.auth.masking import Masking
from csp.gateway.auth.tokens import TokenInfo, TokenStore
from csp.gateway.extensions import choose_policy
from csp.gateway.goals.executor import GoalExecutor
from csp.gateway.goals.state import GoalIndex
from csp.gateway.http.public_endpoint import PublicEndpoint
from csp.gateway.journal.writer import JournalWriter
from csp.gateway.room import approvals
from csp.gateway.room.messages import holds
from csp.gateway.room.room import Room
from csp.gateway.room.runs import reconciler, run_views
from csp.gateway.room.seats import orders, roster
from csp.gateway.room.seats.orders import PendingOrder
from csp.gateway.room.usage import budgets
from csp.gateway.services.action_runner import ActionRunner
from csp.gateway.services.daily_log import DailyLog
from csp.gateway.services.entered_lines import EnteredLines
from csp.gateway.services.metrics import Metrics
from csp.gateway.services.project_watch import ProjectWatch
from csp.gateway.services.search_process import SearchProcess
from csp.gateway.services.tool_approvals import ToolApprovals
from csp.gateway.services.tool_proxy import ToolProxy
from csp.gateway.services.user_files import UserFiles
from csp.gateway.session import Session
from csp.gateway.state.room_state import RoomState, Seat
from csp.gateway.triggers.watcher import TriggerWatcher
from csp.protocol.errors import Code, Refused
from csp.protocol.links import CreateToken
from csp.protocol.names import HUMAN
from csp.protocol.records import Notice
from csp.protocol.terminals import OrderResult
from csp.protocol.text import one_line
from csp.protocol.views import RoomView
from csp.storage.home import RoomHome
from csp.system.awake_clock import AwakeClock
from csp.system.change_signal import ChangeSignal
from csp.system.tasks import start_task

_AUDITED_REFUSALS = (Code.UNAUTHENTICATED, Code.FORBIDDEN, Code.LIMITED)


class Hub:
    def __init__(
        self,
        home: RoomHome,
        config: Config,
        url: str,
        outside: PublicEndpoint,
        state: RoomState,
        journal: JournalWriter,
    ) -> None:
        self.home, self.name, self.url, self.outside = home, home.name, url, outside
        self.journal = journal
        self._project = ProjectWatch(home)
        self.tokens = tokens = TokenStore(home.tokens)
        self.masking = Masking(self._warn)
        self.files = UserFiles(self.masking.text, home.path)
        self._awake = AwakeClock(time.monotonic)
        self.room = room = Room(state, config, time.time, self._awake, self.files, choose_policy)
        roster.add_guest(room, CreateToken(role="owner"))

        self.changed = ChangeSignal()
        self.sockets: set[Session] = set()
        self.sidecars: dict[str, Session] = {}
        self.chat_panes: dict[Session, str] = {}
        self._grace = config.timeouts.heartbeat  # for a sidecar to connect, or to come back
        self._expected: dict[str, asyncio.TimerHandle] = {}
        self._alarm: asyncio.TimerHandle | None = None

        self.entered = EnteredLines(home.entered)
        self.links = LoginLinks(room.clock)
        self.auditor = AuditWriter(home.name, journal.synced)
        self.metrics = Metrics(room, journal.archive, tokens)
        self.consent = ToolApprovals(room, self.until, self.publish)
        self.tools = ToolProxy(home, config, room, self.auditor, self.consent)
        self.finder = SearchProcess(home)
        self.foreman = GoalExecutor(home, room)
        self.triggers = TriggerWatcher(
            home, room, self.foreman, self.masking, self.auditor, self.publish
        )
        self._diary = DailyLog(home, room, self.files.memory, self._warn)
        self._actions = ActionRunner(
            home,
            room,
            self.foreman,
            self.tools,
            self.masking,
            self.eventually_synced,
            self.publish,
            self.until,
        )

        self.revoke(*(grant for grant in tokens.all() if grant.seat not in room.state.seats))
        for seat in room.state.programs():
            self.expect(seat)

    def caller(self, grant: TokenInfo) -> Seat:
        """Return the token's seat. Asked at every call, so a revocation takes effect at once."""
        if grant.is_void:
            self._hang_up_on([grant])  # it may just have expired
            raise self.no_such_token()
        return self.room.state.seats[grant.seat]

    def no_such_token(self) -> Refused:
        cause = f"That token is missing, or not valid in room {self.name}."
        return Refused(f"{cause} `csp token` prints one.", Code.UNAUTHENTICATED)

    def note_refusal(self, grant: TokenInfo | None, what: str, error: Refused) -> None:
        self.metrics.refusals.labels(Code(error.code).name.lower()).inc()
        if error.code in _AUDITED_REFUSALS:
            self.auditor.refused(grant.id if grant else "unknown", what, error)

    def publish(self) -> None:
        """Follow up a command: queue its records for the disk, and wake the streams."""
        self._project.follow(self.room)
        reconciler.advance(self.room)
        holds.explain(self.room)
        self.journal.append(records := self.room.take_records())
        for record in records:
            self.metrics.note(record)
            self.auditor.note(record)
        self.room.shed(self.journal.head)
        self._set_alarm()
        self._actions.match()
        self._diary.catch_up(self.journal.synced)
        self.changed.fire()

    async def synced(self) -> None:
        """Wait until all that the room knows is on disk. Nothing is shown before that."""
        if self.journal.head < self.room.state.seq:
            self.journal.check_space()
        await self.eventually_synced()

    async def eventually_synced(self) -> None:
        """Like `synced`, for work that no caller waits on: it outwaits a full disk."""
        await self.journal.synced(self.room.state.seq)

    async def readable(self) -> None:
        """Like `synced`, but a full disk is no error: no caller can have changed anything then."""
        if not self.journal.shortage():
            await self.synced()

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> bool:
        """Return whether the room came to meet it in time."""
        self.publish()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    await self.changed.upcoming().wait()
        return bool(condition())

    async def outcome_of(self, seat: str, pending: PendingOrder) -> OrderResult:
        try:
            await self.until(lambda: pending.done, self._grace)
        finally:
            orders.of(self.room, seat).pop(pending.order.id, None)
        if pending.done is None:
            raise Refused(f"The sidecar of {seat} did not answer. Look at its pane.")
        if pending.done.refusal:
            raise Refused(pending.done.refusal)
        return pending.done

    def status(self) -> RoomView:
        state = self.room.state
        return RoomView(
            room=self.name,
            url=self.url,
            gateway_pid=os.getpid(),
            journal=str(self.journal.path),
            shortage=self.journal.shortage(),
            chat_pane=next(iter(self.chat_panes.values()), None),
            mode=run_views.mode(self.room),
            seats=[roster.view(self.room, seat) for seat in state.programs()],
            guests={seat.id: seat.role for seat in state.seats.values() if not seat.wakeable},
            guarded=len(state.guarded),
            approvals=[approval.id for approval in approvals.waiting(self.room)],
            usage=budgets.meter(self.room),
            goals=[goal.summary() for goal in state.folds[GoalIndex].open.values()],
        )

    def expect(self, seat: Seat) -> None:
        if earlier := self._expected.get(seat.id):
            earlier.cancel()
        loop = asyncio.get_running_loop()
        self._expected[seat.id] = loop.call_later(self._grace, self._give_up_on, seat)

    def revoke(self, *grants: TokenInfo) -> None:
        """Void these tokens, and hang up on their holders. The human always has one."""
        self.tokens.revoke(*grants)
        self.tokens.of(HUMAN)
        if any(grant.id == HUMAN for grant in grants):  # whoever had it may have made links
            self.links.void(None)
        self._hang_up_on(grants)

    def evict(self, seat: Seat) -> None:
        """Its tokens stay on disk until the journal agrees: a full disk keeps the seat."""
        self.sidecars.pop(seat.id, None)
        self.links.void(seat.id)
        grants = [grant for grant in self.tokens.all() if grant.seat == seat.id]
        self.tokens.void(*grants)
        self._hang_up_on(grants)

        async def erase() -> None:
            with contextlib.suppress(Refused):
                await self.eventually_synced()
                self.tokens.erase(*grants)

        start_task(erase())

    def _hang_up_on(self, grants: Collection[TokenInfo]) -> None:
        for session in self.sockets:
            if session.grant in grants:
                session.say_goodbye()

    def close(self, session: Session) -> None:
        for stream in session.streams.values():
            stream.cancel()
        self.sockets.discard(session)
        self.chat_panes.pop(session, None)
        for name in [name for name, holder in self.sidecars.items() if holder is session]:
            del self.sidecars[name]
            roster.detach(self.room, self.room.state.seats[name])
            self.expect(self.room.state.seats[name])
        self.publish()

    def _set_alarm(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        if pause := self._awake.pause_towards(self.room.next_event):
            self._alarm = asyncio.get_running_loop().call_later(pause, self.publish)

    def _give_up_on(self, seat: Seat) -> None:
        if self.room.state.seats.get(seat.id) is seat:
            roster.give_up_on(self.room, seat)
            self.publish()

    def _warn(self, text: str) -> None:
        self.room.emit(Notice(text=one_line(text, 500)))
        self.publish()
