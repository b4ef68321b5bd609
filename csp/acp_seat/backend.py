"""The ACP seat's entry point."""

import asyncio
import sys
from typing import TYPE_CHECKING

from csp.protocol.errors import CspError
from csp.seat.backend import Backend

if TYPE_CHECKING:
    from csp.seat.runtime import SeatRuntime


class AcpBackend(Backend):
    command_syntax = "acp:COMMAND"
    resumes_conversations = True

    def run(self, seat: "SeatRuntime") -> int:
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise CspError("An ACP seat needs a terminal for its pane.")
        from csp.acp_seat.pane import AcpSeatPane

        seat.join()
        return asyncio.run(AcpSeatPane(seat).run_until_exit())
