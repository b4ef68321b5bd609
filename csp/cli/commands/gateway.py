"""`csp gateway`: run the room's gateway alone, in the foreground."""

import argparse
import os

from csp.cli import command_table, startup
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
    _load_the_gateway()
    from csp.gateway import main

    settings = startup.hooks.load_settings(arguments.standby)
    room = RoomHome.create(arguments.room)
    if not arguments.standby:  # else `csp up` has done that
        startup.hooks.before_opening(room)
    logs.log_to_file(room, "gateway")

    def announce(url: str) -> None:
        print(f"Room {room.name} is listening on {url}", flush=True)
        startup.hooks.after_opening(room)

    main.run(room, settings, arguments.standby, announce, startup.hooks.gateway_adapter())


def _load_the_gateway() -> None:
    """Import the gateway without the system's certificates, which aiohttp would read twice.

    They serve only aiohttp's client, which the gateway never uses.
    """
    given = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    command_table.load("csp.gateway.main")
    del os.environ["SSL_CERT_FILE"]
    if given is not None:
        os.environ["SSL_CERT_FILE"] = given
