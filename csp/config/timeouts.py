"""The `[timeouts]` of `csp.toml`."""

from typing import Annotated

from pydantic import Field

from csp.protocol.model import Input
from csp.protocol.runs import TurnTimeouts

Seconds = Annotated[float, Field(gt=0, le=86_400)]


class Timeouts(Input):
    heartbeat: Seconds = 10
    start: Seconds = 30
    paste: Seconds = 10
    receipt: Seconds = 10
    quiet: Seconds = 2
    silence: Seconds = 30
    turn_warn: Seconds = 90
    turn: Seconds = 120
    turn_cap: Seconds = 1800
    orchestrator: Seconds = 30

    @property
    def for_turns(self) -> TurnTimeouts:
        limits = TurnTimeouts(warn=self.turn_warn, timeout=self.turn, cap=self.turn_cap)
        return limits if self.turn_warn < self.turn else limits.with_timeout(self.turn)
