"""Run an API seat in this terminal."""

import asyncio
import os
import signal
import sys

from csp.api_seat.pane import ApiSeatPane
from csp.config import providers
from csp.config.csp_toml import Config
from csp.protocol.errors import CspError
from csp.protocol.sidecar import Attach
from csp.protocol.text import plain
from csp.seat.enrollment import Enrollment
from csp.seat.scratch import scratch_folder
from csp.sidecar.main import Launch
from csp.sidecar.terminal.tmux_screen import TmuxScreen
from csp.storage import logs
from csp.storage.home import RoomHome


def run(room: RoomHome, config: Config, launch: Launch) -> int:
    """Return the exit status."""
    providers.for_command(launch.command, config)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise CspError("An API seat needs a terminal for its pane.")
    with scratch_folder() as scratch:
        token_file, role = scratch / "token", launch.role
        enrollment = Enrollment(room, launch.name, launch.profile, token_file, role, launch.revived)
        if launch.seated:
            enrollment.adopt()
        else:
            enrollment.briefing(is_for_launch=False)  # it joins, and so learns its name
        os.environ["CSP_SEAT"] = enrollment.name
        logs.log_to_file(room, f"seat-{enrollment.name}")
        membership, tmux = room.membership(), TmuxScreen.of_this_terminal()
        identity = Attach(
            sidecar=os.urandom(8).hex(),
            pid=os.getpid(),
            pane=membership.pane if membership else tmux.pane if tmux else None,
            recovers=launch.revived,
            folder=plain(os.getcwd()),
        )
        return asyncio.run(
            _show(ApiSeatPane(enrollment, identity, launch.command[0], launch.resume))
        )


async def _show(pane: ApiSeatPane) -> int:
    for number in (signal.SIGHUP, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(
            number, pane.call_later, pane.leave, 128 + number
        )
    await pane.run_async()
    return pane.return_code or 0
