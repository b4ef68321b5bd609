"""The gateway runs this."""

import argparse
import contextlib

from csp.cli.support.local_search import history_of
from csp.search import service
from csp.search.searcher import Searcher
from csp.storage.home import RoomHome


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    room = RoomHome.find(arguments.room)
    with contextlib.closing(Searcher(history_of(room))) as finder:
        service.serve(finder)
    return 0
