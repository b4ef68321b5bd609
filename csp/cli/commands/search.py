"""`csp search`: search the history, the memory, the tools and the code."""

from __future__ import annotations

import argparse
import json
import os

from csp.cli.support import values
from csp.cli.support.output import warn
from csp.client import http_sync
from csp.protocol.text import plain
from csp.storage.home import RoomHome, current_seat
from csp.storage.project import working_folder

TYPE_CHECKING = False  # in an open room this command needs only the standard library
if TYPE_CHECKING:
    from typing import Any

EPILOG = """A query is plain words, with no operators. This also works when the room is closed.

examples:
  csp search why did we drop Redis
  csp search --code 'where are retries limited?'
  csp search --json -- --force | jq -r '.[].path'
"""
_KINDS = ("code", "history", "memory", "tools")
_ANSWER_SECONDS = 200.0  # the gateway gives up sooner


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("query", nargs="+", metavar="QUERY", help="the words, or - for stdin")
    for kind in _KINDS:
        add(f"--{kind}", action="store_true", help=f"search the {kind} (default: all four)")
    add(
        "--in",
        dest="within",
        metavar="FOLDER",
        action="append",
        help="search only the code in this folder",
    )
    add("--limit", "-n", metavar="N", type=values.number, help="at most N results (default: 8)")
    add("--tokens", metavar="N", type=values.number, help="the size of all results (default: 2000)")
    add("--json", action="store_true", help="print the results as JSON")


def run(arguments: argparse.Namespace) -> None:
    room = RoomHome.find(arguments.room)
    given = vars(arguments)
    wanted = {name: given[name] for name in ("limit", "tokens") if given[name] is not None}
    wanted |= {"query": values.text_of(arguments.query), "kinds": [k for k in _KINDS if given[k]]}
    if not room.is_elsewhere:
        wanted["folder"] = plain(str(working_folder()))
    if arguments.within:
        wanted |= {"kinds": ["code"], "within": [*map(os.path.realpath, arguments.within)]}
    if room.is_open() or current_seat():
        found = http_sync.call(room, "search.query", wanted, _ANSWER_SECONDS)
    else:
        from csp.cli.support import local_search

        found = local_search.search_closed_room(room, wanted)
    hits = [{k: value for k, value in hit.items() if value is not None} for hit in found["hits"]]
    if arguments.json or hits:
        print(json.dumps(hits) if arguments.json else "\n\n".join(map(_as_text, hits)), flush=True)
    else:
        warn("Nothing matches.")
    for note in found["notes"]:
        warn(note)


def _as_text(hit: Any) -> str:
    if hit["kind"] == "history":
        place = f"#{hit['seq']} {hit['from']}"
    else:
        place = f"tool {hit['path']}" if hit["kind"] == "tools" else f"{hit['path']}:{hit['line']}"
    # Indented, so that no line of a hit can pass for the heading of another.
    return "\n    ".join(plain(f"{place}\n{hit['text']}").split("\n"))
