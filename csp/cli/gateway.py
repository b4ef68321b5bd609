"""`csp up` starts one by itself. This is for seating programs with `csp wrap`, without tmux."""

import argparse

from csp import config, logs
from csp.gateway import main as gateway
from csp.home import RoomHome


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--standby", action="store_true", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    settings = config.load()
    room = RoomHome.create(arguments.room)
    logs.log_to_file(room, "gateway")

    def announce(url: str) -> None:
        print(f"Room {room.name} is listening on {url}", flush=True)

    gateway.run(room, settings, arguments.standby, announce)
    return 0
