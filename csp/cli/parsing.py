"""Turn a command line into one command's arguments, or into help."""

import argparse
import os
import re
import sys

from csp.cli import command_table
from csp.protocol.errors import WrongUsage
from csp.protocol.names import did_you_mean

_ROOM_HELP = "the room (default: $CSP_ROOM, or this project's room)"


class CommandParser(argparse.ArgumentParser):
    """The parser of one command's arguments."""

    def __init__(self, name: str, room: str | None = None) -> None:
        self.module = command_table.module_of(name)
        summary = (command_table.SUMMARIES | command_table.INTERNAL)[name]
        description = f"{summary[0].upper()}{summary[1:]}."
        super().__init__(f"csp {name}", description=description, formatter_class=_formatter)
        self.allow_abbrev = False  # a script that shortened a flag would break on a new one
        self.add_argument("--room", metavar="NAME", default=room, help=_ROOM_HELP)
        if hasattr(self.module, "configure"):
            self.module.configure(self)
        self.set_defaults(run=self.module.run, name_of_command=name)

    def format_help(self) -> str:
        from csp.cli import help_layout  # only help needs it

        self.description = help_layout.fitted(self.description or "", _width())
        self.epilog = help_layout.fitted(self.module.EPILOG, _width()).replace("%(", "%%(")
        return super().format_help()


class TopParser(argparse.ArgumentParser):
    """The parser of the flags that come before a command's name."""

    def __init__(self) -> None:
        super().__init__("csp", "csp [--room NAME] COMMAND ...", formatter_class=_formatter)
        self.allow_abbrev = False
        self.add_argument("--room", metavar="NAME", help=_ROOM_HELP)
        self.add_argument("--version", action="store_true", help="print the version")

    def format_help(self) -> str:
        from csp.cli import help_layout

        return help_layout.overview(_width()) + "\n"


def parse(words: list[str]) -> argparse.Namespace:
    """Parse a command line. It exits for help, and with status 2 for wrong usage."""
    top = TopParser()
    top.add_argument("words", nargs=argparse.REMAINDER)
    common = top.parse_args(words)
    if common.version:
        from importlib.metadata import version

        print(f"csp {version('csp-sidecar')}")
        sys.exit()
    match common.words:
        case []:
            top.print_help()
            sys.exit(2)
        case ["help"] | ["help", "-h" | "--help"]:
            from csp.cli import help_layout

            print(help_layout.every_command(_width()))
            sys.exit()
        case ["help", name, *_]:
            rest = ["--help"]
        case [name, *rest]:
            pass
    if name not in command_table.SUMMARIES | command_table.INTERNAL:
        hint = did_you_mean(name, command_table.SUMMARIES, "csp ") or " `csp help` lists them."
        top.error(f"there is no command {name!r}.{hint}")
    parser = CommandParser(name, common.room)
    try:
        rest = getattr(parser.module, "prepare", list)(rest)
    except WrongUsage as error:
        parser.error(str(error))
    # Intermixed parsing lets flags follow words, but cannot leave a wrapped command's alone.
    is_verbatim = "--" in rest or getattr(parser.module, "WRAPS_A_COMMAND", False)
    arguments = parser.parse_args(rest) if is_verbatim else parser.parse_intermixed_args(rest)
    if name not in command_table.INTERNAL and (word := _not_utf8(arguments)):
        parser.exit(
            1, f"csp: {os.fsencode(word)[:60]!r} is not UTF-8 text. Convert it with iconv.\n"
        )
    return arguments


def _not_utf8(arguments: argparse.Namespace) -> str | None:
    """Return a word that has bytes of no character. A path, or a wrapped command, may have any."""
    for name, value in vars(arguments).items():
        for word in value if isinstance(value, list) else [value]:
            if name != "command" and isinstance(word, str) and _has_a_stray_byte(word):
                try:
                    os.fsencode(word).decode()  # in an ASCII locale, all beyond ASCII looks stray
                except UnicodeDecodeError:
                    return word
    return None


def _has_a_stray_byte(word: str) -> bool:
    """Whether it has a surrogate, as which Python keeps such a byte. ASCII spares the compiling."""
    return not word.isascii() and bool(re.search("[\udc80-\udcff]", word))


def _width() -> int:
    return max((os.get_terminal_size(1).columns if os.isatty(1) else 0) or 80, 20) - 1


def _formatter(prog: str) -> argparse.HelpFormatter:
    """Make a formatter with a set width. Else argparse imports `shutil`, which is slow."""
    return argparse.RawDescriptionHelpFormatter(prog, width=_width())
