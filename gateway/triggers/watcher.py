"""Watch the clock and the repository for the room's triggers. With none, it does nothing."""

import asyncio
import contextlib
import hashlib
import re
from pathlib import Path
from typing import NamedTuple

from csp.config.triggers import Trigger
from csp.gateway.gateway import Gateway
from csp.gateway.goals.executor import GoalExecutor
from csp.gateway.triggers import firing, schedule, start_work
from csp.gateway.triggers.preview import TriggerPreview, by_hand, checklist_of
from csp.gateway.triggers.start_work import TriggerEvent
from csp.gateway.triggers.state import TriggerHistory
from csp.git.runner import Git
from csp.protocol.errors import CspError, Refused
from csp.protocol.names import EVERYONE
from csp.protocol.records import Record, TurnEnded
from csp.protocol.text import count
from csp.protocol.triggers import TriggerTestRequest, TriggerTestResult, TriggerView
from csp.system.change_signal import ChangeSignal
from csp.system.tasks import BackgroundTasks

_FRESH_SECONDS = 10

_CLOCK_SECONDS = 60  # a sleeping machine stops the timers, so the clock is checked
_GIT_SECONDS = 2
_BACKLOG_SECONDS = 2  # between tries, while a webhook waits
_SETTLING_SECONDS = 10  # after a start, for the seats to come back
_NO_EVENT = TriggerEvent("", "")
_NO_ITEM = re.compile(r"(?s)<!--.*?-->|(?m:^\s*#.*?$)|[-*\s]|\[[ x]\]")


class WebhookResult(NamedTuple):
    """The outcome of a webhook."""

    run: int | None = None
    blocked_reason: str = ""  # why it waits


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
            self._tasks.start(self._report_problems())
        for name, trigger in self._room.settings.triggers.items():
            if trigger.git:
                self._tasks.start(self._watch_git(name, trigger))
            elif trigger.at or trigger.cron:
                self._tasks.start(self._watch_clock(name, trigger))
            elif trigger.webhook:
                self._tasks.start(self._watch_backlog(name, trigger))

    def stop(self) -> None:
        self._tasks.cancel()

    def follow(self, records: list[Record]) -> None:
        for record in records:
            if isinstance(record, TurnEnded):
                self._fire_for_a_turn(record)

    def _fire_for_a_turn(self, turn: TurnEnded) -> None:
        """Fire its triggers, unless it was in the background: no trigger may fire itself."""
        if not all(self._room.policy(run).is_foreground for run in turn.runs):
            return
        folder = self._room.presence[turn.seat].folder
        mark = hashlib.sha256(f"{turn.seat} {turn.key}".encode()).hexdigest()[:24]
        event = TriggerEvent(mark, f"the turn of {turn.seat} has ended", seat=turn.seat)
        for name, trigger in self._room.settings.triggers.items():
            is_wanted = turn.has_edited or not trigger.after_edits
            if is_wanted and trigger.turn_end in (turn.seat, EVERYONE):
                self._tasks.start(self._fire_once(name, trigger, event, folder))

    async def receive(
        self, name: str, trigger: Trigger, event: TriggerEvent
    ) -> WebhookResult | None:
        """Fire a webhook, or have it wait. Return None if it has come before."""
        async with self._in_order:
            stored = self._history.of(name)
            if stored.knows(event.mark):
                return None
            try:
                if not stored.waiting:
                    return WebhookResult(run=await self.fire(name, trigger, event))
                reason = firing.blocked_reason(self._room, name, trigger) or "an earlier one waits"
            except (CspError, OSError) as error:
                reason = str(error)
            masked = event._replace(data=await self._masked(event.data))
            try:
                firing.add_to_backlog(self._room, name, masked, reason)
            finally:
                self._publish()
            self._backlog_grew.fire()
            return WebhookResult(blocked_reason=reason)

    async def fire(
        self, name: str, trigger: Trigger, event: TriggerEvent, folder: str = ""
    ) -> int | None:
        """Start the trigger's work and return its run, or None if its checklist is empty."""
        text = await asyncio.to_thread(checklist_of, trigger, Path(self._project))
        checklist = await self._masked(text)
        if trigger.checklist and not _NO_ITEM.sub("", checklist):
            return None
        executor = self._gateway.extensions[GoalExecutor]
        place = await executor.inspect_repository(None) if trigger.goal else folder or self._project
        event = event._replace(data=await self._masked(event.data))
        if blocked_reason := firing.blocked_reason(self._room, name, trigger, event.seat):
            raise Refused(blocked_reason)
        run = start_work.start(self._room, name, trigger, event, place, checklist)
        if trigger.webhook and event.mark:  # one that is tried by hand has no mark
            auditor = self._gateway.auditor
            seq = self._room.state.seq
            auditor.once_stored(seq, "allowed", f"webhook:{name}", "trigger", f"run {run}")
        self._publish()
        return run

    async def describe(self) -> list[TriggerView]:
        return await asyncio.to_thread(self._preview().describe_all)

    async def test(self, wanted: TriggerTestRequest) -> TriggerTestResult:
        tried = await asyncio.to_thread(self._preview().test, wanted)
        name = tried.trigger.name
        trigger = self._room.settings.triggers[name]
        blocked_reason = firing.blocked_reason(self._room, name, trigger)
        run = await self.fire(name, trigger, by_hand(wanted)) if wanted.fire else None
        return tried.model_copy(update={"obstacle": blocked_reason, "run": run})

    def _preview(self) -> TriggerPreview:
        triggers = self._room.settings.triggers
        seats = [seat.id for seat in self._room.state.agents()]
        now = self._room.clock()
        return TriggerPreview(triggers, Path(self._project), now, self._history, seats)

    async def _report_problems(self) -> None:
        """Tell the human now which triggers cannot work, and not only when those are due."""
        await self._wait_for_seats()
        for view in filter(lambda view: view.fault, await self.describe()):
            firing.skip(self._room, view.name, _NO_EVENT, f"it cannot work: {view.fault}")
        self._publish()

    @property
    def _project(self) -> str:
        return str(self._gateway.home.project())

    async def _masked(self, text: str) -> str:
        return (await self._gateway.masking.mask()).text(text)

    async def _fire_or_skip(
        self, name: str, trigger: Trigger, event: TriggerEvent, folder: str = ""
    ) -> None:
        try:
            if await self.fire(name, trigger, event, folder) is None:
                firing.arm(self._room, name, event.mark)
        except (CspError, OSError) as error:
            skipped = event._replace(mark="") if trigger.git else event
            firing.skip(self._room, name, skipped, str(error))
        self._publish()

    async def _fire_once(
        self, name: str, trigger: Trigger, event: TriggerEvent, folder: str
    ) -> None:
        """Fire unless this turn has come before, as it does when a sidecar repeats a call."""
        async with self._in_order:
            stored = self._history.of(name)
            if not (stored.knows(event.mark) or stored.mark == event.mark):
                await self._fire_or_skip(name, trigger, event, folder)

    async def _watch_backlog(self, name: str, trigger: Trigger) -> None:
        while True:
            if not self._history.of(name).waiting:
                await self._backlog_grew.upcoming().wait()
                continue
            await self._wait_for_seats()
            async with self._in_order:
                with contextlib.suppress(CspError, OSError):  # then it waits on
                    await self._fire_backlog(name, trigger)
            self._publish()
            await asyncio.sleep(_BACKLOG_SECONDS)

    async def _fire_backlog(self, name: str, trigger: Trigger) -> None:
        while event := firing.next_in_backlog(self._room, name):
            if firing.blocked_reason(self._room, name, trigger):
                return
            if await self.fire(name, trigger, event) is None:
                firing.arm(self._room, name, event.mark)

    async def _watch_clock(self, name: str, trigger: Trigger) -> None:
        while True:
            looked = self._room.clock()
            if event := firing.due(self._room, name, trigger):
                await self._wait_for_seats()
                await self._fire_or_skip(name, trigger, event)
            self._publish()
            now = self._room.clock()
            if (upcoming := next(schedule.times(trigger, looked), None)) is None:
                return
            await asyncio.sleep(min(max(upcoming - now, 0.05), _CLOCK_SECONDS))

    async def _watch_git(self, name: str, trigger: Trigger) -> None:
        """Poll the branch. Commits that come while the trigger is blocked fire it once, later."""
        git = Git(self._project)
        while True:
            mark = self._history.of(name).mark
            try:
                now = self._room.clock()
                seen, event = await asyncio.to_thread(look_at_branch, git, trigger, mark, now)
            except (CspError, OSError) as error:  # it may pass, and the mark has not moved
                seen, event = "", None
                firing.skip(self._room, name, _NO_EVENT, str(error))
                self._publish()
            if event and not firing.blocked_reason(self._room, name, trigger):
                await self._wait_for_seats()
                await self._fire_or_skip(name, trigger, event)
            elif seen and seen != mark and not event:
                firing.arm(self._room, name, seen)
                self._publish()
            await asyncio.sleep(_GIT_SECONDS)

    async def _wait_for_seats(self) -> None:
        """Give the agents time to connect, or what is due as the room opens would find nobody."""
        for _ in range(10 * _SETTLING_SECONDS):
            agents = [seat.id for seat in self._room.state.agents()]
            if agents and all(self._room.presence[seat].sidecar for seat in agents):
                return
            await asyncio.sleep(0.1)


def look_at_branch(
    git: Git, trigger: Trigger, mark: str, now: float
) -> tuple[str, TriggerEvent | None]:
    """Return the branch with its commit, and why that fires the trigger, if it does."""
    branch = trigger.branch or git.branch()
    if not (tip := branch and git.commit_of(branch)):
        return "", None
    seen = f"{branch} {tip}"
    before, _, old = mark.partition(" ")
    if old in ("", tip):
        return seen, None
    # To check out another branch is no event, but a commit may have followed since the last poll.
    if before != branch and now - int(git("log", "-1", "--format=%ct", tip, "--")) > _FRESH_SECONDS:
        return seen, None
    if git.contains(tip, old):
        commits = git("log", "--max-count=50", "--format=%h %an: %s", f"{old}..{tip}", "--")
        number = int(git("rev-list", "--count", f"{old}..{tip}", "--"))
        reason = f"{branch} has {count(number, 'new commit')}, {old[:7]}..{tip[:7]}"
        return seen, TriggerEvent(seen, reason, commits)
    reason = f"{branch} has moved from {old[:7]} to {tip[:7]}"
    has_moved = trigger.git == "moved" and before == branch
    return seen, TriggerEvent(seen, reason, reason) if has_moved else None
