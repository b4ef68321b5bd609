"""Notice when the project's folder is moved, deleted or replaced, and tell the room."""

import contextlib
import os
from pathlib import Path
from typing import NamedTuple

from csp.gateway.room.room import Room
from csp.git import moves
from csp.protocol.errors import CspError
from csp.protocol.records import Notice
from csp.protocol.text import one_line
from csp.storage.home import RoomHome, project_root
from csp.storage.project import project_at

_MAX_NOTICE_CHARS = 1000


class _FolderState(NamedTuple):
    """What changes when the project does, and takes only microseconds to look up."""

    working_folder: str | None  # None once it is deleted
    has_project: bool


class ProjectWatch:
    """Checks the folder whenever the room does something, so that a quiet room costs nothing."""

    def __init__(self, home: RoomHome) -> None:
        self._home = home
        self._project = home.project() or project_root()
        starts_in_a_deleted_folder = self._folder_state().working_folder is None
        self._enter_project()
        # None makes the first call report what is wrong already.
        healthy = self._folder_state()._replace(has_project=True)
        self._last = None if starts_in_a_deleted_folder else healthy

    def follow(self, room: Room) -> None:
        """Follow any change since the last call, and post a notice of it."""
        if self._folder_state() == self._last:
            return
        try:
            notes = self._catch_up()
            for presence in room.presence.values():
                presence.folder = moves.found_again(self._home, presence.folder)
        except (CspError, OSError) as error:
            notes = [f"The project's folder has changed, and the room cannot follow it: {error}"]
        self._last = self._folder_state()
        for note in notes:
            room.emit(Notice(text=one_line(note, _MAX_NOTICE_CHARS)))

    def _catch_up(self) -> list[str]:
        old = self._project
        was_deleted = self._last is None or self._folder_state().working_folder is None
        notes = moves.follow(self._home)
        self._project = self._home.project() or old
        self._enter_project()
        if not os.path.isdir(self._project):
            return [self._home.project_tracker.missing_project_note()]
        if self._project != old and not notes:  # a command has recorded the move already
            notes.append(moves.describe(self._home, old, self._project))
        if was_deleted:
            notes.append(
                "The folder that this room was opened in was deleted. Seats that worked there "
                f"cannot see the files in {self._project}. Run `csp down` and then `csp up` there."
            )
        return notes

    def _enter_project(self) -> None:
        """Move into the project, since commands and MCP servers start in the gateway's folder."""
        with contextlib.suppress(OSError):
            if self._home.project_tracker.belongs_to(project_at(Path.cwd())):
                return
        with contextlib.suppress(OSError):
            os.chdir(self._project)

    def _folder_state(self) -> _FolderState:
        try:
            working_folder = os.getcwd()
        except OSError:
            working_folder = None
        return _FolderState(working_folder, os.path.isdir(self._project))
