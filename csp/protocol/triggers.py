"""The params and results of `trigger.*`."""

from pydantic import Field

from csp.protocol.model import Input, Model, Short

MAX_PAYLOAD = 256 * 1024


class TriggerView(Model):
    name: str
    when: str
    does: str
    next: str | None = Field(description="The next time that the trigger is due.")
    last: str = Field(description="The latest outcome. Empty if there is none.")
    waiting: int = Field(default=0, description="How many of its webhooks wait to fire.")
    fault: str = Field(description="The error in the trigger's settings, if any.")


class Triggers(Model):
    triggers: list[TriggerView]


class TriggerTestRequest(Input):
    name: Short
    payload: str = Field(default="", max_length=MAX_PAYLOAD, description="A sample webhook body.")
    fire: bool = Field(default=False, description="Really fire the trigger.")


class TriggerTestResult(Model):
    trigger: TriggerView
    upcoming: list[str]
    text: str = Field(description="The text that the trigger gives to its mode or goal.")
    obstacle: str = Field(default="", description="Why the trigger would not fire now.")
    run: int | None = None
