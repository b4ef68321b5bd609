"""Find the command, run it, and turn its errors into one clear line."""

import argparse
import gc
import importlib
import io
import os
import sys
from types import ModuleType

from csp.home import current_seat
from csp.protocol.errors import CspError
from csp.protocol.names import did_you_mean
from csp.protocol.text import plain

COMMANDS = {
    "Open and close": {
        "up": "open this project's room, or return to it",
        "add": "seat one more agent",
        "remove": "remove a seat",
        "down": "close the room; its history stays",
        "rooms": "list all rooms",
    },
    "Talk": {
        "send": "send a message, and optionally wait for the replies",
        "retry": "send again what failed, or is unconfirmed",
        "run": "run a debate, a vote, a review or any other mode to its end",
        "modes": "list the modes, or check one of your own",
        "log": "print the conversation",
        "search": "search the history, the memory, the tools and the code",
        "export": "write the conversation as Markdown or JSONL",
        "chat": "open the chat in this terminal",
    },
    "Hand over work": {
        "goal": "have a task planned, coded, reviewed and checked, on a branch",
        "triggers": "list or test what starts work by itself",
    },
    "Decide": {
        "approvals": "list what waits for your word",
        "approve": "allow one",
        "deny": "refuse one",
        "answer": "answer an agent's question",
        "rules": "list or revoke the rules that answer for you",
        "grant": "let an agent see another seat's terminal, or type into it",
        "access": "show or change how far an API seat's tools reach",
        "budget": "show or change what the room and its runs may spend",
    },
    "From elsewhere": {
        "web": "open the room in a browser, or on a phone",
        "telegram": "follow and steer the room from Telegram",
        "invite": "let in a seat or a second human from another machine",
        "join": "take up an invitation",
    },
    "Look into things": {
        "status": "show what each seat is doing",
        "explain": "show why a seat is in its state",
        "peek": "show a seat's screen",
        "usage": "add up tokens, cost and time",
        "context": "show what CSP adds to a seat's prompt",
        "doctor": "check the set-up, and what it leaves open to others",
        "audit": "show what was refused or allowed, and who read a key",
        "repair": "mend a damaged journal",
        "profiles": "list the profiles, or try one against its CLI",
    },
    "Set up": {
        "init": "write a commented csp.toml",
        "trust": "let this project's csp.toml and modes take effect",
        "setup": "install the few files that a CLI needs for a feature",
        "install": "add an optional part: API seats, or search by meaning",
        "index": "index this project's code, for `csp search`",
        "instruct": "give all seats instructions for this room",
        "memory": "list, add or forget the facts that all seats share",
        "skills": "list the skills that all seats are offered, or print one",
        "tools": "list or call the tools of the room's MCP servers",
        "mcp": "serve the room's tools over MCP, on stdio",
        "keys": "keep API keys in the keychain, for the seats that need them",
        "token": "print, list or revoke tokens for the API",
        "import": "add a history file of CSP 0.1 to this room's",
        "wrap": "seat a program that runs in this terminal",
        "gateway": "run the room's gateway alone, in the foreground",
    },
}
_SUMMARIES = {name: summary for group in COMMANDS.values() for name, summary in group.items()}
_INTERNAL = {
    "keeper": "keep the room's gateway running",
    "worker": "start or dismiss a worker of a goal",
    "finder": "answer the gateway's searches",
    "old_sidecar": "seat a program, by the flags of CSP 0.1",
}
# The rest act with the owner's authority, which a seat never borrows.
_ALLOWED_IN_A_SEAT = {
    "send",
    "log",
    "search",
    "export",
    "status",
    "explain",
    "rooms",
    "doctor",
    "run",
    "modes",
    "usage",
    "peek",
    "tools",
    "mcp",
    "memory",
    "skills",
    "goal",
}
_ROOM_HELP = "the room (default: $CSP_ROOM, else the project folder's)"


def main(words: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may lack a message's letters
    arguments = _parse(sys.argv[1:] if words is None else words)
    try:
        if (seat := current_seat()) and arguments.name_of_command not in _ALLOWED_IN_A_SEAT:
            raise CspError(
                f"`csp {arguments.name_of_command}` is refused inside a seat, and this is {seat}. "
                "Run it in a terminal of your own."
            )
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # as in `csp log | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except TimeoutError:
        return _fail("The gateway did not answer in time. Try `csp doctor`.")
    except (CspError, OSError) as error:
        return _fail(str(error))
    except KeyboardInterrupt:
        return 130
    return status


def _parse(words: list[str]) -> argparse.Namespace:
    top = argparse.ArgumentParser(
        prog="csp",
        usage="csp [--room NAME] COMMAND ...",
        description="A tmux group chat for you and your agent CLIs. Start with `csp up`.",
        epilog=_overview(),
        formatter_class=_formatter,
    )
    top.add_argument("--room", metavar="NAME", help=_ROOM_HELP)
    top.add_argument("--version", action="store_true", help="print the version")
    top.add_argument("words", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    common = top.parse_args(words)
    if common.version:
        from importlib.metadata import version

        print(f"csp {version('csp-sidecar')}")
        top.exit()
    if common.words in ([], ["help"]):
        top.print_help()
        top.exit(0 if common.words else 2)
    name, *rest = common.words
    summary = (_SUMMARIES | _INTERNAL).get(name)
    if summary is None:
        top.error(f"there is no command {name!r}.{did_you_mean(name, _SUMMARIES, 'csp ')}")
    module = _import(name)
    parser = argparse.ArgumentParser(
        prog=f"csp {name}",
        description=summary[0].upper() + summary[1:] + ".",
        epilog=module.__doc__,
        formatter_class=_formatter,
    )
    parser.add_argument("--room", metavar="NAME", default=common.room, help=_ROOM_HELP)
    module.configure(parser)
    rest = getattr(module, "prepare", list)(rest)
    parser.set_defaults(run=module.run, name_of_command=name)
    # Intermixed parsing lets flags follow words, but cannot leave a wrapped command's alone.
    return (
        parser.parse_args(rest)
        if "--" in rest or name in ("wrap", "old_sidecar")
        else parser.parse_intermixed_args(rest)
    )


def _formatter(prog: str) -> argparse.HelpFormatter:
    """Without a width, argparse imports `shutil`, and with it three compressors."""
    width = (os.get_terminal_size(1).columns if os.isatty(1) else 0) or 80
    return argparse.RawDescriptionHelpFormatter(prog, width=width - 2)


def _import(command: str) -> ModuleType:
    """What is imported lives to the end, so looking for garbage in it would only slow the start."""
    gc.disable()
    try:
        return importlib.import_module(f"csp.cli.{command}")
    finally:
        gc.freeze()
        gc.enable()


def _overview() -> str:
    groups = (
        "\n".join([f"{title}:", *(f"  {name:10}{summary}" for name, summary in group.items())])
        for title, group in COMMANDS.items()
    )
    return "\n\n".join(groups)


def _fail(message: str) -> int:
    print(f"csp: {plain(message)}", file=sys.stderr)
    return 1
