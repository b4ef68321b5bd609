"""The gateway runs this."""

import argparse
import contextlib

from csp.cli.searching import history_of
from csp.home import RoomHome
from csp.search import service
from csp.search.finder import Finder


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    room = RoomHome.find(arguments.room)
    with contextlib.closing(Finder(history_of(room))) as finder:
        service.serve(finder)
    return 0
