"""Find which room a command is about, run it, and turn its errors into one clear line."""

import argparse
import contextlib
import errno
import io
import os
import sys
from collections.abc import Iterator

from csp import legacy
from csp.cli import command_table, parsing
from csp.cli.support.output import warn
from csp.protocol.errors import CspError, WrongUsage
from csp.storage import home, locations
from csp.storage.home import RoomHome, current_seat
from csp.storage.project import check_working_folder
from csp.system import proxies

# These act on the files of the folder that the user is in, whichever room is named.
_ABOUT_THIS_FOLDER = ("init", "trust")


def main(words: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may lack a message's letters
    legacy.attach()
    if words is None and "_ARGCOMPLETE" in os.environ:  # the shell asks what may follow
        from csp.cli.commands.completion import complete_for_shell

        complete_for_shell()
    os.environ.update(proxies.exempting_loopback(os.environ))  # for all that this one starts
    arguments = parsing.parse(sys.argv[1:] if words is None else words)
    try:
        seat = current_seat()
        if seat and arguments.name_of_command not in command_table.ALLOWED_IN_A_SEAT:
            raise CspError(
                f"`csp {arguments.name_of_command}` is not allowed inside a seat ({seat}). "
                "Run it in your own terminal."
            )
        with _using_the_room(arguments):
            status: int = arguments.run(arguments) or 0
        sys.stdout.flush()
    except BrokenPipeError:  # as in `csp log | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except TimeoutError:
        return _fail("The gateway did not answer in time. Try `csp doctor`.")
    except WrongUsage as error:
        return _fail(str(error), status=2)
    except UnicodeDecodeError as error:  # such as an answer that is typed at a prompt
        return _fail(
            f"{error.object[error.start :][:20]!r} in the input is not {error.encoding} text."
        )
    except CspError as error:
        return _fail(str(error))
    except ValueError as error:
        return _fail(_describe_wrong_params(error))
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        return _fail(
            f"{error}. `csp doctor` checks the disk that CSP uses." if is_full else str(error)
        )
    except KeyboardInterrupt:
        return 130
    return status


def _describe_wrong_params(error: ValueError) -> str:
    """Say which argument a method's params have refused. Any other error is raised again."""
    from pydantic import ValidationError  # `csp send` never loads it

    from csp.protocol.model import describe

    if not isinstance(error, ValidationError):
        raise error
    return describe(error)


def _fail(message: str, status: int = 1) -> int:
    warn(message)
    return status


@contextlib.contextmanager
def _using_the_room(arguments: argparse.Namespace) -> Iterator[None]:
    """Read the project's files from the room's own project, which is followed if it has moved."""
    if os.environ.get("CSP_HOME"):  # the room's processes work in other folders
        os.environ["CSP_HOME"] = str(locations.state_folder())
    command = arguments.name_of_command
    room = RoomHome.find(arguments.room)
    opens_its_own_room = command == "run" and not room.is_open()
    if command in _ABOUT_THIS_FOLDER or opens_its_own_room:
        room = RoomHome.of_this_folder()
    # A seat's commands may be confined, so there the gateway follows the project.
    if not (current_seat() or room.is_elsewhere):
        _follow_the_project(room)
    try:
        with home.using(room):
            yield
    except FileNotFoundError:
        check_working_folder()
        raise


def _follow_the_project(room: RoomHome) -> None:
    try:
        if room.project() == room.project_tracker.last_seen():
            if room.project_tracker.record().identity is None:  # an earlier release made the room
                room.project_tracker.note_identity()
            return
        from csp.git import moves  # slow to import, and seldom needed

        notes = moves.follow(room)
    except (CspError, OSError) as error:  # as on a full disk, where most commands still work
        notes = [f"Cannot save the project folder of room {room.name}: {error}"]
    for note in notes:
        warn(note)
