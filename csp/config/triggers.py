"""A trigger as `csp.toml` declares it. docs/reference/triggers.md explains each key."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from csp.config import hours
from csp.config.patterns import matching
from csp.protocol.errors import CspError
from csp.protocol.model import AnyCase, Input
from csp.protocol.names import AUTO, check_key_name
from csp.protocol.usage import RunBudget

_DEFAULT_TURNS = 100
_EVENTS = ("at", "cron", "webhook", "git", "turn_end")
_ACTIONS = ("message", "mode", "goal", "checklist", "run")
# A key -> the events or actions to which it applies.
_BELONGS = {
    "missed": ("at", "cron"),
    "signature": ("webhook",),
    "branch": ("git",),
    "after_edits": ("turn_end",),
    "to": ("message", "checklist", "run"),
    "topic": ("mode",),
    "options": ("mode", "goal"),
    "agents": ("mode", "goal"),
    "check": ("goal",),
    "yes": ("goal",),
}
_NAME = matching(
    r"[a-z0-9][a-z0-9_-]{0,31}", "a trigger's name can have up to 32 letters, digits, - or _"
)


def _check_cron(text: str) -> str:
    from cronsim import CronSim, CronSimError  # a room without one never needs it

    try:
        if len(text.split()) != 5:
            raise CronSimError("it needs five fields")
        next(CronSim(text, datetime(2000, 1, 1)))
    except (CronSimError, StopIteration) as error:
        cause = str(error).lower() or "that date never occurs"
        raise ValueError(f'{cause}. Write it like "30 8 * * mon-fri"') from None
    return text


def _check_zone(name: str) -> str:
    try:
        return hours.zone_named(name)
    except CspError as error:
        raise ValueError(str(error)) from None


def _check_active(text: str) -> str:
    if " " in text.replace(" - ", "-").strip() or not (read := hours.read(text)):
        raise ValueError('write hours such as "09:00-18:00"')
    if read.start == read.end:
        raise ValueError("the start and the end are the same. For the whole day, remove this key")
    return text


def _with_turns(budget: RunBudget) -> RunBudget:
    """Only turns bind every seat: a model may have no known price, and a CLI may count no calls."""
    lacks_them = budget.turns is None and not budget.is_unlimited
    return budget.changed({"turns": _DEFAULT_TURNS}) if lacks_them else budget


def _as_text(value: object) -> object:
    return str(value).lower() if isinstance(value, bool | int) else value


TriggerName = Annotated[str, _NAME]
_Text = Annotated[str, Field(min_length=1, max_length=20_000)]


class Trigger(Input):
    at: datetime | None = None
    cron: Annotated[str, AfterValidator(_check_cron)] | None = None
    webhook: Annotated[str, AfterValidator(check_key_name)] | None = None
    git: Annotated[Literal["commit", "moved"], AnyCase] | None = None
    turn_end: Annotated[_Text, AnyCase] | None = None

    timezone: Annotated[str, AfterValidator(_check_zone)] | None = None
    active: Annotated[str, AfterValidator(_check_active)] | None = None
    missed: Annotated[Literal["skip", "once"], AnyCase] = "skip"
    signature: Annotated[Literal["standard", "github"], AnyCase] = "standard"
    branch: _Text | None = None
    after_edits: bool = False

    message: _Text | None = None
    mode: _Text | None = None
    goal: _Text | None = None
    checklist: _Text | None = None
    run: _Text | None = None

    to: Annotated[_Text, AnyCase] = AUTO
    topic: str = ""
    options: dict[str, Annotated[str, BeforeValidator(_as_text)]] = {}
    agents: list[str] = []
    check: str | None = None
    yes: bool = False

    budget: Annotated[RunBudget, AfterValidator(_with_turns)] = RunBudget()
    most_a_day: int = Field(default=24, ge=1, le=1440)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        for keys in (_EVENTS, _ACTIONS):
            if sum(getattr(self, key) is not None for key in keys) != 1:
                raise ValueError(f"it needs exactly one of: {', '.join(keys)}")
        for key in self.model_fields_set & _BELONGS.keys():
            if not {self.event, self.action} & {*_BELONGS[key]}:
                raise ValueError(f"{key} can only be used with {' or '.join(_BELONGS[key])}")
        if self.budget.is_unlimited:
            raise ValueError("it runs unattended, so it needs a budget, such as budget.turns = 5")
        return self

    @property
    def event(self) -> str:
        return next(key for key in _EVENTS if getattr(self, key) is not None)

    @property
    def action(self) -> str:
        return next(key for key in _ACTIONS if getattr(self, key) is not None)
