"""Describe and test triggers without firing any, in an open or a closed room. This blocks."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from csp.config.triggers import Trigger
from csp.gateway.triggers import schedule, start_work
from csp.gateway.triggers.start_work import TriggerEvent
from csp.gateway.triggers.state import TriggerHistory
from csp.git.runner import Git
from csp.modes.catalog import Catalog
from csp.modes.engine import roles
from csp.protocol.errors import CspError, Refused
from csp.protocol.names import AUTO, EVERYONE, as_addressed, did_you_mean
from csp.protocol.text import one_line
from csp.protocol.triggers import TriggerTestRequest, TriggerTestResult, TriggerView
from csp.security import vault
from csp.storage import files

_UPCOMING = 5


def by_hand(wanted: TriggerTestRequest) -> TriggerEvent:
    return TriggerEvent("", "it was tested manually", wanted.payload)


def checklist_of(trigger: Trigger, project: Path) -> str:
    try:
        return files.read_settings(project / trigger.checklist).strip() if trigger.checklist else ""
    except OSError as error:
        raise Refused(f"its checklist {error.filename} cannot be read: {error.strerror}") from None


@dataclass
class TriggerPreview:
    triggers: Mapping[str, Trigger]
    project: Path
    now: float
    history: TriggerHistory = field(default_factory=TriggerHistory)
    seats: list[str] | None = None  # unknown while the room is closed

    def describe_all(self) -> list[TriggerView]:
        return [self._describe(name, trigger) for name, trigger in self.triggers.items()]

    def test(self, wanted: TriggerTestRequest) -> TriggerTestResult:
        name = wanted.name.lower()
        if (trigger := self.triggers.get(name)) is None:
            hint = did_you_mean(name, self.triggers) or " Settings are read when the room opens."
            raise Refused(f"There is no trigger {wanted.name!r}.{hint}")
        texts = start_work.texts(trigger, by_hand(wanted), checklist_of(trigger, self.project))
        upcoming = itertools.islice(schedule.times(trigger, self.now), _UPCOMING)
        return TriggerTestResult(
            trigger=self._describe(name, trigger),
            upcoming=[schedule.in_words(trigger, time) for time in upcoming],
            text="\n\n".join(filter(None, texts)),
        )

    def _describe(self, name: str, trigger: Trigger) -> TriggerView:
        event = f"POST /hooks/{name}" if trigger.webhook else getattr(trigger, trigger.event)
        when = [trigger.event, str(event), trigger.branch, trigger.active, trigger.timezone]
        upcoming = next(schedule.times(trigger, self.now), None)
        last = self.history.of(name).last
        try:
            problem = next(self._problems(trigger, is_ever_due=bool(upcoming)), "")
        except CspError as error:
            problem = str(error)
        return TriggerView(
            name=name,
            when=" ".join(filter(None, when)),
            does=f"{trigger.action}: {one_line(getattr(trigger, trigger.action), 60)}",
            next=schedule.in_words(trigger, upcoming) if upcoming else None,
            last=f"{last.outcome}: {last.reason}" if last else "",
            waiting=len(self.history.of(name).waiting),
            fault=one_line(problem, 400),
        )

    def _problems(self, trigger: Trigger, is_ever_due: bool) -> Iterator[str]:
        checklist_of(trigger, self.project)
        if trigger.mode:
            name = trigger.mode.lower()
            mode = Catalog().load(name)[name].mode
            roles.params(name, mode, trigger.options)
            if not (trigger.topic or mode.topic):
                yield f"{name} needs a `topic`"
        if trigger.cron and not is_ever_due:
            yield "none of its times is within its active hours"
        if trigger.webhook and not vault.has(trigger.webhook):
            yield f"it has no secret until `csp keys set {trigger.webhook}`"
        if trigger.git and not Git(str(self.project)).commit_of(trigger.branch or "HEAD"):
            yield f"{self.project} has no {trigger.branch or 'commit'}"
        named = [*trigger.agents, *trigger.to.split(","), trigger.turn_end or AUTO]
        for seat in (as_addressed(name.strip()) for name in named):
            if self.seats is not None and seat not in (AUTO, EVERYONE, *self.seats):
                yield f"no agent in the room is called {seat}.{did_you_mean(seat, self.seats)}"
