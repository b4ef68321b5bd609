"""`csp finder`: the process that answers the gateway's searches."""

import argparse
import contextlib

from csp.cli.support.local_search import history_of
from csp.search import searcher
from csp.search.searcher import Searcher
from csp.storage.home import RoomHome

EPILOG = "The gateway runs this."


def run(arguments: argparse.Namespace) -> None:
    room = RoomHome.find(arguments.room)
    with contextlib.closing(Searcher(history_of(room))) as finder:
        searcher.serve(finder)
