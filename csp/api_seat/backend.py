"""The API seat's entry point."""

import asyncio
import os
import sys
from typing import TYPE_CHECKING

from csp.config import providers
from csp.config.csp_toml import Config
from csp.config.provider_config import PREFIX
from csp.protocol.errors import CspError
from csp.seat.backend import Backend
from csp.system import extras

if TYPE_CHECKING:
    from csp.seat.runtime import SeatRuntime


class ApiBackend(Backend):
    command_syntax = f"{PREFIX}PROVIDER/MODEL"
    runs_a_program = False
    resumes_conversations = True
    stores_conversations = True
    has_access_level = True

    def check(self, command: list[str], config: Config) -> None:
        extras.require("agent")
        providers.for_command(command, config)

    def run(self, seat: "SeatRuntime") -> int:
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise CspError("An API seat needs a terminal for its pane.")
        from csp.api_seat.pane import ApiSeatPane

        seat.join()
        os.environ["CSP_SEAT"] = seat.name
        return asyncio.run(ApiSeatPane(seat).run_until_exit())
