"""`csp completion`: print the Tab completion for your shell."""

import argparse
import contextlib
import os
import re
from collections.abc import Iterable

import argcomplete
from argcomplete.completers import FilesCompleter

from csp.cli import command_table
from csp.cli.parsing import CommandParser, TopParser
from csp.client import http_sync
from csp.protocol.errors import CspError
from csp.storage.home import RoomHome

EPILOG = """
It completes commands, flags, seats, profiles, modes and rooms. Put one of these lines into
~/.bashrc, into ~/.zshrc after compinit, or into ~/.config/fish/config.fish.

examples:
  eval "$(csp completion bash)"
  eval "$(csp completion zsh)"
  csp completion fish | source
"""
_SECONDS = 1.0
_PATHS = ("FILE", "FOLDER", "PATH")
_NAMES_A_SEAT = ("SEAT", "AGENT", "A,B")
_NAMES_A_PROFILE = (("up", "SEAT"), ("add", "SEAT"), ("setup", "NAME"), ("profiles", "NAME"))
_ID_IS_A_SEAT = ("remove", "explain", "peek", "context", "access", "tools")
_LISTS_OF_IDS = {  # by command: the method that lists them, and the field of its result
    **dict.fromkeys(("approvals", "approve", "deny", "answer"), ("approval.list", "approvals")),
    "rules": ("rule.list", "rules"),
    "goal": ("goal.list", "goals"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"), type=str.lower, help="your shell")


def run(arguments: argparse.Namespace) -> None:
    print(argcomplete.shellcode(["csp"], use_defaults=False, shell=arguments.shell))


def complete_for_shell() -> None:
    """Print the completions and exit. For speed, only a command on the line is imported."""
    top = TopParser()
    typed = os.environ.get("COMP_LINE", "").split()
    choices = top.add_subparsers(dest="command", parser_class=argparse.ArgumentParser)
    for name, summary in command_table.SUMMARIES.items():
        parents = [CommandParser(name)] if name in typed else []
        choices.add_parser(name, help=summary, parents=parents, add_help=False)
    argcomplete.autocomplete(top, always_complete_options=False, default_completer=_Values())


class _Values(FilesCompleter):
    """Completes an argument's value, going by its name in the help."""

    def __call__(self, prefix: str, **context: object) -> list[str]:
        action = context["action"]
        parsed = context["parsed_args"]
        assert isinstance(action, argparse.Action)
        assert isinstance(parsed, argparse.Namespace)
        found = list(super().__call__(prefix)) if action.metavar in (*_PATHS, "MODE") else []
        earlier = prefix[: prefix.rfind(",") + 1] if action.metavar == "A,B" else ""
        with contextlib.suppress(CspError, OSError):  # the room may be closed
            found += [earlier + name for name in _names_for(action, parsed)]
        return found


def _names_for(action: argparse.Action, parsed: argparse.Namespace) -> Iterable[str]:
    command = parsed.command
    kind = action.metavar
    if action.dest == "room":
        return [room.name for room in RoomHome.every()]
    if kind == "MODE":
        from csp.modes.catalog import Catalog

        return Catalog().names()
    if (command, kind) in _NAMES_A_PROFILE:
        from csp.config import csp_toml
        from csp.sidecar import profiles

        return [*profiles.names(), *(settings := csp_toml.load()).seats, *settings.presets]
    if kind in _NAMES_A_SEAT or (kind == "ID" and command in _ID_IS_A_SEAT):
        return _ids("room.status", "seats")
    if command == "goal" and not action.option_strings:
        from csp.cli.commands.goal import ACTIONS, TAKE_NO_ID

        if not parsed.action:
            return ACTIONS
        return [] if parsed.action in TAKE_NO_ID else _ids(*_LISTS_OF_IDS[command])
    if kind == "ID" and command in _LISTS_OF_IDS:
        return _ids(*_LISTS_OF_IDS[command])
    return []


def _ids(method: str, field: str) -> list[str]:
    # Not from the parser, which drops a command's flags when the line is unfinished.
    named = re.search(r"\s--room[\s=]+['\"]?([^\s'\"]+)", os.environ.get("COMP_LINE", ""))
    result = http_sync.call_once(
        RoomHome.find(named[1] if named else None), method, timeout=_SECONDS
    )
    return [entry["id"] for entry in result[field]]
