"""`csp gateway`: run the room's gateway alone, in the foreground."""

import argparse
import importlib
import os

from csp.cli import startup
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
    _import_aiohttp()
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


def _import_aiohttp() -> None:
    """Import it without the system's certificates, which it would load twice for its client.

    The gateway uses only aiohttp's server, and the certificates would be a tenth of its start.
    """
    given = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    importlib.import_module("aiohttp")
    del os.environ["SSL_CERT_FILE"]
    if given is not None:
        os.environ["SSL_CERT_FILE"] = given
