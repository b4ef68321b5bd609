"""`csp instruct`: give all seats instructions for this room."""

import argparse

from csp.cli.support import values
from csp.memory import instructions
from csp.protocol.errors import CspError, WrongUsage
from csp.protocol.text import plain
from csp.storage import files
from csp.storage.home import RoomHome

EPILOG = """
Every seat gets the instructions with its next prompt, after your CSP.md and the project's CSP.md.

examples:
  csp instruct 'Today we only fix tests.'
  csp instruct - < plan.md
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("text", nargs="*", metavar="TEXT", help="the new text, or - for stdin (default: print it)")
    add("--clear", action="store_true", help="remove the instructions")


def run(arguments: argparse.Namespace) -> None:
    if arguments.text and arguments.clear:
        raise WrongUsage("Give either a text, or --clear.")
    room = (RoomHome.create if arguments.text else RoomHome.find)(arguments.room)
    file = room.path / instructions.FILE_NAME
    if arguments.text:
        text = values.text_of(arguments.text)
        if len(text.encode()) > instructions.MAX_BYTES:
            raise CspError(
                f"The instructions are too long. The limit is {instructions.MAX_BYTES >> 10} KiB."
            )
        files.write_private(file, text)
        print(f"Every seat gets the instructions with its next prompt. They are in {file}")
    elif arguments.clear:
        file.unlink(missing_ok=True)
        print(f"Room {room.name} has no instructions of its own now.")
    else:
        text = files.read_if_present(file) or f"Room {room.name} has no instructions of its own."
        print(plain(text))
