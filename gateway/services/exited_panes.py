"""Read or restart the pane of a seat whose program has ended.

No sidecar is left to ask, and the gateway knows nothing of tmux, so a command does it.
"""

from csp.protocol.errors import Refused
from csp.storage.home import RoomHome
from csp.storage.locations import csp_command
from csp.system import command_runner

_SECONDS = 20


async def last_screen(home: RoomHome, seat: str) -> str:
    return await _run(home, seat)


async def restart(home: RoomHome, seat: str) -> None:
    await _run(home, seat, "--restart")


async def _run(home: RoomHome, *words: str) -> str:
    command = csp_command("pane", "--room", home.name, *words)
    output, status = await command_runner.execute(command, _SECONDS)
    if status != 0:
        raise Refused(output.removeprefix("csp: "))
    return output
