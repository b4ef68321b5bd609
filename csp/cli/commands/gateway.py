"""`csp gateway`: run the room's gateway alone, in the foreground."""

import argparse

from csp.cli import startup
from csp.gateway import main
from csp.storage import logs
from csp.storage.home import RoomHome

EPILOG = """
`csp up` already starts a gateway. Use this with `csp wrap`, to run a room without tmux.

examples:
  csp gateway
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--standby", action="store_true", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> None:
    settings = startup.hooks.load_settings(arguments.standby)
    room = RoomHome.create(arguments.room)
    if not arguments.standby:  # else `csp up` has done that
        startup.hooks.before_opening(room)
    logs.log_to_file(room, "gateway")

    def announce(url: str) -> None:
        print(f"Room {room.name} is listening on {url}", flush=True)
        startup.hooks.after_opening(room)

    main.run(room, settings, arguments.standby, announce, startup.hooks.gateway_adapter())
