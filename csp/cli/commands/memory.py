"""`csp memory`: list, add or forget the facts that all seats share."""

import argparse
from datetime import date

from csp.cli.support import values
from csp.cli.support.output import print_table, warn
from csp.client import rpc
from csp.memory.store import MemoryStore
from csp.protocol import methods
from csp.protocol.errors import WrongUsage
from csp.protocol.memory import AddFact, Fact, RemoveFact
from csp.protocol.names import HUMAN
from csp.storage import home
from csp.storage.home import RoomHome

EPILOG = """
The facts are in .csp/memory/MEMORY.md, which you can edit and commit. This also works when the
room is closed.

examples:
  csp memory add 'Staging runs Postgres 16.'
  csp memory forget 3fa94c
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    actions = ("list", "add", "forget")
    add("action", nargs="?", choices=actions, default="list", type=str.lower, help="default: list")
    add("words", nargs="*", metavar="TEXT|ID", help="a fact to add (- reads stdin), or an id")
    add("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> None:
    action = arguments.action
    words = arguments.words
    if (action == "list") == bool(words) or (action == "forget" and words[1:]):
        raise WrongUsage(
            "Write `csp memory list`, `csp memory add TEXT` or `csp memory forget ID`."
        )
    room = RoomHome.find(arguments.room)
    # In an open room the gateway does it, since it knows who calls and tells the chat.
    store = None if room.is_open() or home.current_seat() else MemoryStore()
    if action == "list":
        _list(store.facts() if store else rpc.call(room, methods.LIST_FACTS).facts, arguments.json)
        return
    if action == "forget" and store:
        fact = store.forget(words[0])
    elif action == "forget":
        fact = rpc.call(room, methods.FORGET, RemoveFact(id=words[0]))
    elif store:
        fact, _ = store.remember(values.text_of(words), HUMAN, f"{date.today()}, csp memory")
    else:
        fact = rpc.call(room, methods.REMEMBER, AddFact(text=values.text_of(words)))
    told = f"Saved as {fact.id}." if action == "add" else f"Forgotten: {fact.text}"
    print(fact.model_dump_json() if arguments.json else told)


def _list(facts: list[Fact], as_json: bool) -> None:
    if as_json:
        print(f"[{', '.join(fact.model_dump_json() for fact in facts)}]")
    elif facts:
        print_table(("ID", "FROM", "FACT"), *((f.id, f.origin or f.file, f.text) for f in facts))
    else:
        warn("The memory is empty. `csp memory add TEXT` adds a fact.")
