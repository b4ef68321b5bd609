"""What every command does first: settle which room and which project it is about."""

import argparse
import contextlib
import os
from collections.abc import Iterator

from csp.cli.support.output import warn
from csp.protocol.errors import CspError
from csp.storage import home, locations
from csp.storage.home import RoomHome
from csp.storage.project import check_working_folder

# These act on the files of the folder that the user is in, whichever room is named.
_ABOUT_THIS_FOLDER = ("init", "trust")


@contextlib.contextmanager
def room_of(arguments: argparse.Namespace) -> Iterator[None]:
    """Read the project's files from the room's own project, which is followed if it has moved."""
    if os.environ.get("CSP_HOME"):  # the room's processes work in other folders
        os.environ["CSP_HOME"] = str(locations.state_folder())
    command = arguments.name_of_command
    room = RoomHome.find(arguments.room)
    opens_its_own_room = command == "run" and not room.is_open()
    if command in _ABOUT_THIS_FOLDER or opens_its_own_room:
        room = RoomHome.of_this_folder()
    # A seat's commands may be confined, so there the gateway follows the project.
    if not (home.current_seat() or room.is_elsewhere):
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
        notes = [f"Where the project of room {room.name} is cannot be recorded: {error}"]
    for note in notes:
        warn(note)
