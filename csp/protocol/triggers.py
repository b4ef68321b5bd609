"""The params and results of `trigger.*`."""

from pydantic import Field

from csp.protocol.model import Input, Model, Short

MAX_PAYLOAD = 256 * 1024


class TriggerView(Model):
    name: str
    when: str
    does: str
    next: str | None = Field(description="The next time at which it is due.")
    last: str = Field(description="What came of it last. Empty if nothing has.")
    waiting: int = Field(default=0, description="How many of its webhooks wait to fire.")
    fault: str = Field(description="Why it cannot work as it is written, if that is so.")


class Triggers(Model):
    triggers: list[TriggerView]


class TriggerTestRequest(Input):
    name: Short
    payload: str = Field(default="", max_length=MAX_PAYLOAD, description="As a webhook would send.")
    fire: bool = Field(default=False, description="Start it, and not only say what it would do.")


class TriggerTestResult(Model):
    trigger: TriggerView
    upcoming: list[str]
    text: str = Field(description="What it hands to its mode or goal.")
    obstacle: str = Field(default="", description="Why it would not start now.")
    run: int | None = None
