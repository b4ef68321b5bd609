"""Watch the clock and the repository for the room's triggers. With none, it does nothing."""

import asyncio
import contextlib
import hashlib
import re
from pathlib import Path
from typing import NamedTuple

import structlog

from csp.config.triggers import Trigger
from csp.gateway.gateway import Gateway
from csp.gateway.goals.executor import GoalExecutor
from csp.gateway.triggers import backlog, commits, firing, schedule, start_work
from csp.gateway.triggers.preview import TriggerPreview, by_hand, checklist_of
from csp.gateway.triggers.start_work import TriggerEvent
from csp.gateway.triggers.state import TriggerHistory
from csp.git.runner import Git
from csp.protocol.errors import CspError, Refused
from csp.protocol.names import EVERYONE
from csp.protocol.records import Record, TurnEnded
from csp.protocol.triggers import TriggerTestRequest, TriggerTestResult, TriggerView
from csp.system.change_signal import ChangeSignal
from csp.system.tasks import BackgroundTasks

_CLOCK_SECONDS = 60  # a sleeping machine stops the timers, so the clock is looked at
_GIT_SECONDS = 2
_BACKLOG_SECONDS = 2  # between tries, while a webhook waits
_SETTLING_SECONDS = 10  # after a start, for the seats to come back
_NO_ITEM = re.compile(r"(?s)<!--.*?-->|(?m:^\s*#.*?$)|[-*\s]|\[[ x]\]")

log = structlog.get_logger()


class WebhookResult(NamedTuple):
    """What became of a webhook."""

    run: int | None = None
    obstacle: str = ""  # why it waits


class TriggerWatcher:
    """Fires the room's triggers when their time, commit, webhook or turn comes."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._room = gateway.room
        self._history = gateway.room.state.folds[TriggerHistory]
        self._publish = gateway.hub.publish
        self._in_order = asyncio.Lock()  # or two copies of a webhook or turn would both seem new
        self._backlog_grew = ChangeSignal()
        self._tasks = BackgroundTasks()

    def start(self) -> None:
        if self._room.settings.triggers:
            self._tasks.start(self._point_out_faults())
        for name, trigger in self._room.settings.triggers.items():
            if trigger.git:
                self._tasks.start(self._watch_git(name, trigger))
            elif trigger.at or trigger.cron:
                self._tasks.start(self._watch_the_clock(name, trigger))
            elif trigger.webhook:
                self._tasks.start(self._work_off_the_backlog(name, trigger))

    def stop(self) -> None:
        self._tasks.cancel()

    def follow(self, records: list[Record]) -> None:
        for record in records:
            if isinstance(record, TurnEnded):
                self._fire_for_a_turn(record)

    def _fire_for_a_turn(self, turn: TurnEnded) -> None:
        """Fire its triggers, unless it was in the background: no trigger may set itself off."""
        if not all(self._room.policy(run).is_foreground for run in turn.runs):
            return
        folder = self._room.presence[turn.seat].folder
        mark = hashlib.sha256(f"{turn.seat} {turn.key}".encode()).hexdigest()[:24]
        cause = TriggerEvent(mark, f"the turn of {turn.seat} has ended", seat=turn.seat)
        for name, trigger in self._room.settings.triggers.items():
            if trigger.turn_end in (turn.seat, EVERYONE) and (
                turn.has_edited or not trigger.after_edits
            ):
                self._tasks.start(self._fire_once(name, trigger, cause, folder))

    async def receive(
        self, name: str, trigger: Trigger, cause: TriggerEvent
    ) -> WebhookResult | None:
        """Fire a webhook, or have it wait. Return None if it has come before."""
        async with self._in_order:
            past = self._history.of(name)
            if past.knows(cause.mark):
                return None
            try:
                if not past.waiting:
                    return WebhookResult(run=await self.fire(name, trigger, cause))
                obstacle = firing.obstacle(self._room, name, trigger) or "an earlier one waits"
            except (CspError, OSError) as error:
                obstacle = str(error)
            masked = cause._replace(data=(await self._gateway.masking.mask()).text(cause.data))
            try:
                backlog.add(self._room, name, masked, obstacle)
            finally:
                self._publish()
            self._backlog_grew.fire()
            return WebhookResult(obstacle=obstacle)

    async def fire(
        self, name: str, trigger: Trigger, cause: TriggerEvent, folder: str = ""
    ) -> int | None:
        """Return None if its checklist is empty. Raises CspError, or OSError."""
        checklist = await self._checklist(trigger)
        if trigger.checklist and not _NO_ITEM.sub("", checklist):
            return None
        place = (
            await self._gateway.services[GoalExecutor].survey(None)
            if trigger.goal
            else folder or self._project
        )
        cause = cause._replace(data=(await self._gateway.masking.mask()).text(cause.data))
        if obstacle := firing.obstacle(self._room, name, trigger, cause.seat):
            raise Refused(obstacle)
        run = start_work.start(self._room, name, trigger, cause, place, checklist)
        if trigger.webhook and cause.mark:  # one that is tried by hand has no mark
            seq = self._room.state.seq
            self._gateway.auditor.once_stored(
                seq, "allowed", f"webhook:{name}", "trigger", f"run {run}"
            )
        self._publish()
        return run

    async def describe(self) -> list[TriggerView]:
        return await asyncio.to_thread(self._bench().describe_all)

    async def try_out(self, wanted: TriggerTestRequest) -> TriggerTestResult:
        tried = await asyncio.to_thread(self._bench().try_out, wanted)
        trigger = self._room.settings.triggers[name := tried.trigger.name]
        obstacle = firing.obstacle(self._room, name, trigger)
        run = await self.fire(name, trigger, by_hand(wanted)) if wanted.fire else None
        return tried.model_copy(update={"obstacle": obstacle, "run": run})

    def _bench(self) -> TriggerPreview:
        state, triggers = self._room.state, self._room.settings.triggers
        seats = [seat.id for seat in state.agents()]
        return TriggerPreview(
            triggers, Path(self._project), self._room.clock(), self._history, seats
        )

    async def _point_out_faults(self) -> None:
        """Else the human would learn of them at three in the morning, or never."""
        await self._await_the_seats()
        for view in filter(lambda view: view.fault, await self.describe()):
            firing.skip(
                self._room, view.name, TriggerEvent("", ""), f"it cannot work: {view.fault}"
            )
        self._publish()

    @property
    def _project(self) -> str:
        return str(self._gateway.home.project())

    async def _checklist(self, trigger: Trigger) -> str:
        text = await asyncio.to_thread(checklist_of, trigger, Path(self._project))
        return (await self._gateway.masking.mask()).text(text)

    async def _fire_or_skip(
        self, name: str, trigger: Trigger, cause: TriggerEvent, folder: str = ""
    ) -> None:
        try:
            if await self.fire(name, trigger, cause, folder) is None:
                firing.arm(self._room, name, cause.mark)
        except (CspError, OSError) as error:
            unspent = cause._replace(mark="") if trigger.git else cause
            firing.skip(self._room, name, unspent, str(error))
        self._publish()

    async def _fire_once(
        self, name: str, trigger: Trigger, cause: TriggerEvent, folder: str
    ) -> None:
        """A sidecar hands a reply in again if its connection was lost before the answer."""
        async with self._in_order:
            past = self._history.of(name)
            if not (past.knows(cause.mark) or past.mark == cause.mark):
                await self._fire_or_skip(name, trigger, cause, folder)

    async def _work_off_the_backlog(self, name: str, trigger: Trigger) -> None:
        while True:
            if not self._history.of(name).waiting:
                await self._backlog_grew.upcoming().wait()
                continue
            await self._await_the_seats()
            async with self._in_order:
                with contextlib.suppress(CspError, OSError):  # then it waits on
                    await self._fire_the_backlog(name, trigger)
            self._publish()
            await asyncio.sleep(_BACKLOG_SECONDS)

    async def _fire_the_backlog(self, name: str, trigger: Trigger) -> None:
        while cause := backlog.oldest(self._room, name):
            if firing.obstacle(self._room, name, trigger):
                return
            if await self.fire(name, trigger, cause) is None:
                firing.arm(self._room, name, cause.mark)

    async def _watch_the_clock(self, name: str, trigger: Trigger) -> None:
        while True:
            looked = self._room.clock()
            if cause := firing.due(self._room, name, trigger):
                await self._await_the_seats()
                await self._fire_or_skip(name, trigger, cause)
            self._publish()
            now = self._room.clock()
            if (upcoming := next(schedule.times(trigger, looked), None)) is None:
                return
            await asyncio.sleep(min(max(upcoming - now, 0.05), _CLOCK_SECONDS))

    async def _watch_git(self, name: str, trigger: Trigger) -> None:
        """While it may not start, its mark stays, and all that came meanwhile fires it once."""
        git = Git(self._project)
        while True:
            mark = self._history.of(name).mark
            try:
                seen, cause = await asyncio.to_thread(
                    commits.look, git, trigger, mark, self._room.clock()
                )
            except (CspError, OSError) as error:  # it may pass, and the mark has not moved
                seen, cause = "", None
                firing.skip(self._room, name, TriggerEvent("", ""), str(error))
                self._publish()
            if cause and not firing.obstacle(self._room, name, trigger):
                await self._await_the_seats()
                await self._fire_or_skip(name, trigger, cause)
            elif seen and seen != mark and not cause:
                firing.arm(self._room, name, seen)
                self._publish()
            await asyncio.sleep(_GIT_SECONDS)

    async def _await_the_seats(self) -> None:
        """What is due as the room opens would else find nobody there."""
        for _ in range(10 * _SETTLING_SECONDS):
            agents = [seat.id for seat in self._room.state.agents()]
            if agents and all(self._room.presence[seat].sidecar for seat in agents):
                return
            await asyncio.sleep(0.1)
