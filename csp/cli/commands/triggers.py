"""`csp triggers`: list or test the triggers, which start work automatically."""

import argparse

from csp.cli import startup
from csp.cli.support import values
from csp.cli.support.output import print_rows, warn
from csp.client import rpc
from csp.client.retries import RoomClosed
from csp.config import csp_toml
from csp.gateway import offline
from csp.protocol import methods
from csp.protocol.errors import WrongUsage
from csp.protocol.text import count, plain
from csp.protocol.triggers import MAX_PAYLOAD, Triggers, TriggerTestRequest
from csp.storage.home import RoomHome

EPILOG = """Define triggers in csp.toml. They run while the room is open.
See docs/guides/triggers.md.

examples:
  csp triggers list
  csp triggers test nightly  # what it would do, and when
  csp triggers test nightly --fire
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", choices=("list", "test"), default="list", help="default: list")
    add("name", nargs="?", metavar="NAME", help="the trigger to test")
    add("--payload", metavar="TEXT", default="", help="a webhook's body, or - for stdin")
    add("--fire", action="store_true", help="start the trigger now")
    add("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> None:
    if (arguments.action == "test") != (arguments.name is not None):
        raise WrongUsage("Write `csp triggers list`, or `csp triggers test NAME`.")
    startup.warn_if_untrusted()
    {"list": _list, "test": _test}[arguments.action](RoomHome.find(arguments.room), arguments)


def _list(room: RoomHome, arguments: argparse.Namespace) -> None:
    configured = {} if room.is_elsewhere else csp_toml.load().triggers
    if room.is_open():
        listed = rpc.call(room, methods.LIST_TRIGGERS)
    else:
        listed = Triggers(triggers=offline.triggers().describe_all())
    rows = [(t.name, t.when, t.does, t.next or "-", t.last) for t in listed.triggers]
    if arguments.json:
        print(listed.model_dump_json(ensure_ascii=True))
    else:
        empty = "There is no trigger. Add [triggers.NAME] to csp.toml. See docs/guides/triggers.md."
        print_rows(("NAME", "WHEN", "DOES", "NEXT", "LAST"), rows, empty)
    notes = [f"{t.name} cannot work: {t.fault}" for t in listed.triggers if t.fault]
    notes += [
        f"{t.name} has {count(t.waiting, 'webhook')} waiting." for t in listed.triggers if t.waiting
    ]
    if configured and not room.is_open():
        notes.append("The room is closed, so none of them runs.")
    elif not room.is_elsewhere and configured.keys() != {row[0] for row in rows}:
        notes.append("csp.toml has changed. Close and open the room to use its triggers.")
    for note in notes:
        warn(note)


def _test(room: RoomHome, arguments: argparse.Namespace) -> None:
    payload = values.text_of([arguments.payload])
    wanted = TriggerTestRequest(
        name=arguments.name[:500], payload=payload[:MAX_PAYLOAD], fire=arguments.fire
    )
    if room.is_open():
        tried = rpc.call_once(room, methods.TEST_TRIGGER, wanted)
    elif wanted.fire:
        raise RoomClosed(room)
    else:
        tried = offline.triggers().test(wanted)
    if arguments.json:
        print(tried.model_dump_json(ensure_ascii=True))
        return
    unfired = (
        "Its checklist is empty."
        if arguments.fire
        else "Nothing was started. Add --fire to start it."
    )
    lines = [
        f"When: {tried.trigger.when}",
        *(f"  {time}" for time in tried.upcoming),
        f"Does: {tried.trigger.does}",
        f"\n{tried.text}\n",
        f"It cannot work: {tried.trigger.fault}" if tried.trigger.fault else "",
        f"It would not start now: {tried.obstacle}." if tried.obstacle else "",
        f"Fired, as run #{tried.run}." if tried.run else unfired,
    ]
    print(plain("\n".join(filter(None, lines))))
