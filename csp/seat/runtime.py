"""A running seat's part in its room, which is the same for every backend."""

import contextlib
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from csp.storage import files, logs  # ahead of structlog, which would load rich

# isort: split
from csp.config.csp_toml import Config
from csp.protocol.sidecar import (
    Attach,
    Briefing,
    Exit,
    Heartbeat,
    HeartbeatAck,
    Mail,
    Prompt,
    StateReport,
)
from csp.protocol.text import one_line, plain
from csp.seat import tmux
from csp.seat.backend import Launch
from csp.seat.clock import Now
from csp.seat.enrollment import Enrollment
from csp.seat.outbox import Call
from csp.seat.reply_store import ReplyStore
from csp.seat.uplink import Uplink
from csp.seat.usage_meter import RequestUsage, UsageMeter
from csp.storage.home import RoomHome
from csp.system.liveness import SignOfLife

_EXIT_SECONDS = 1.0  # for the last calls to reach the gateway


class SeatRuntime:
    """What a backend is given. It calls `join`, keeps `serve` running, and ends with `leave`."""

    def __init__(
        self,
        room: RoomHome,
        config: Config,
        launch: Launch,
        scratch: Path,
        sign_of_life: SignOfLife | None = None,
    ) -> None:
        self.room = room
        self.config = config
        self.launch = launch
        self.scratch = scratch
        self.sign_of_life = sign_of_life  # a backend that gives it is restarted if it hangs
        self.run_id = os.urandom(8).hex()  # tells this process from the seat's earlier ones
        self.pane = tmux.current_pane()
        self.enrollment = Enrollment(room, launch, scratch)
        self.replies = ReplyStore(self.enrollment, self.run_id)
        self.meter = UsageMeter(self.run_id, estimates=True)
        self._uplink = Uplink(self.enrollment, self.replies)
        self._heartbeat_file = scratch / "heartbeat.json"
        self._heartbeat: Heartbeat | None = None

    @property
    def name(self) -> str:
        return self.enrollment.name

    @property
    def variables(self) -> dict[str, str]:
        """The environment in which `csp send` and the room's MCP server act as this seat."""
        return {
            "CSP_ROOM": self.room.name,
            "CSP_SEAT": self.name,
            "CSP_SEAT_FILE": str(self.enrollment.token_file),
            "CSP_HEARTBEAT_FILE": str(self._heartbeat_file),
        }

    def join(self, takes_briefing: bool = False, lost_session: str = "") -> Briefing | None:
        """Take the seat and return its briefing. If the room is closed, `serve` joins it later."""
        briefing = self.enrollment.briefing(takes_briefing, lost_session)
        logs.log_to_file(self.room, f"seat-{self.name}")
        return briefing

    async def serve(
        self,
        on_mail: Callable[[Mail], None],
        on_claimed: Callable[[Prompt | None], None],
        *,
        has_conversation: bool,
        takes_keys: bool = False,
        risks: Sequence[str] = (),
    ) -> None:
        """Stay connected to the gateway until cancelled.

        `has_conversation` says that the agent remembers what it did before a crash.
        `takes_keys` says that another agent may be granted its keyboard.
        """
        membership = self.room.membership()
        identity = Attach(
            sidecar=self.run_id,
            pid=os.getpid(),
            pane=membership.pane if membership else self.pane,
            recovers=self.launch.revived and has_conversation,
            takes_keys=takes_keys,
            folder=plain(os.getcwd()),
            risks=[one_line(risk) for risk in risks],
        )

        def take_mail(mail: Mail) -> None:
            self._keep_heartbeat(mail.heartbeat)
            on_mail(mail)

        def take_prompt(prompt: Prompt | None) -> None:
            if prompt:
                self.meter.prompt = prompt.text
            on_claimed(prompt)

        await self._uplink.run(identity, take_mail, take_prompt)

    def send(self, call: Call | StateReport) -> None:
        """Queue a call to the gateway, behind any usage that must be known before it."""
        if not self.launch.profile.literal:  # a shell costs nothing
            self._uplink.send(*self.meter.follow(call, time.monotonic()))
        self._uplink.send(call)

    def report_usage(self, usage: RequestUsage) -> None:
        usage = usage._replace(edits=tuple(map(os.path.abspath, usage.edits)))
        self._uplink.send(*self.meter.count(usage, time.monotonic()))

    def estimate_overdue_usage(self, now: Now) -> None:
        self._uplink.send(*self.meter.overdue(now))

    async def leave(self, status: int) -> None:
        """Tell the room that the seat's program has ended."""
        self.send(Exit(status=status))
        if self.enrollment.is_seated():
            await self._uplink.flush(_EXIT_SECONDS)

    def _keep_heartbeat(self, heartbeat: Heartbeat | None) -> None:
        if heartbeat and heartbeat != self._heartbeat:
            self._heartbeat = heartbeat
            with contextlib.suppress(OSError):  # the gateway can tell the same
                files.write_private(self._heartbeat_file, heartbeat.model_dump_json())
            self.send(HeartbeatAck(number=heartbeat.number))
