"""`csp up` starts one by itself. This is for seating programs with `csp wrap`, without tmux.

examples:
  csp gateway
"""

import argparse

from csp.config import csp_toml
from csp.gateway import main as gateway
from csp.legacy import routes, token, variables
from csp.storage import logs
from csp.storage.home import RoomHome


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--standby", action="store_true", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    if arguments.standby:  # `csp up` has read the rest
        settings, room = variables.with_port(csp_toml.load()), RoomHome.create(arguments.room)
    else:
        settings, auth_token, _ = variables.load()
        token.install(room := RoomHome.create(arguments.room), auth_token)
    logs.log_to_file(room, "gateway")

    def announce(url: str) -> None:
        print(f"Room {room.name} is listening on {url}", flush=True)
        variables.check_address(room)

    gateway.run(room, settings, arguments.standby, announce, routes.adapter)
    return 0
