"""Update a room when its project's folder has moved."""

import os
import shutil
from pathlib import Path

from csp.config import csp_toml
from csp.git.runner import Git
from csp.protocol.errors import Refused
from csp.storage import files, locations, project
from csp.storage.home import RoomHome
from csp.storage.project import project_at, working_folder
from csp.storage.project_tracker import relocated


def follow(room: RoomHome) -> list[str]:
    """Record where the room's project is, if it has moved. Return what to tell the user."""
    with files.lock(locations.rooms_lock()):
        old = room.project_tracker.last_seen()
        new = room.project()
        if old is None or new is None or old == new:
            return []
        csp_toml.carry_trust(old, new)
        return _move(room, old, new)


def move_here(room: RoomHome) -> list[str]:
    """Give the room the project of the working folder. Return what to tell the user."""
    with files.lock(locations.rooms_lock()):
        old = room.project_tracker.last_seen()
        here = project_at(working_folder())
        if old is None or room.project_tracker.belongs_to(here):
            return []
        if room.project_tracker.record().is_default:
            RoomHome.of_this_folder().project_tracker.give_up_being_default()
        return _move(room, old, here.folder)


def found_again(room: RoomHome, folder: str) -> str:
    """Return `folder` if it exists, or else where it has moved to with the project."""
    return folder if os.path.isdir(folder) else room.project_tracker.relocated(folder)


def describe(room: RoomHome, old: Path, new: Path) -> str:
    moved = f"The project of room {room.name} is {new}. It was {old}."
    if not room.occupied_seats():
        return moved
    return (
        f"{moved} A CLI that was started there may go on using the old path, "
        "so run `csp down` and then `csp up`."
    )


def _move(room: RoomHome, old: Path, new: Path) -> list[str]:
    """Repair the worktrees, then record the move. So one that is cut off is done again."""
    record = room.project_tracker.record().with_move(old, new)
    notes = [describe(room, old, new)]
    if git_folder := project_at(new).git_folder:
        last_seen = project.linked_worktrees(git_folder).values()
        worktrees = [Path(relocated(str(path), record.moves[-1:])) for path in last_seen]
        notes += _repair_worktrees(git_folder, worktrees)
        if old == git_folder:
            notes += _take_out_of_git_folder(old / ".csp", new / ".csp")
    room.project_tracker.store(new, record)
    return notes


def _repair_worktrees(git_folder: Path, worktrees: list[Path]) -> list[str]:
    """Repair the links between a repository and its worktrees, which hold whole paths.

    A copy lists the worktrees of the original. While those work, they are left to it.
    """
    owners = {project_at(path).git_folder for path in worktrees if path.is_dir()}
    if not owners or not owners <= {None, git_folder}:
        return []
    try:
        Git(str(git_folder))("worktree", "repair", *map(str, filter(os.path.isdir, worktrees)))
    except Refused as error:
        return [
            f"Some worktrees are not repaired. Run `git worktree repair` in the project. {error}"
        ]
    return []


def _take_out_of_git_folder(old: Path, new: Path) -> list[str]:
    """Move `.csp` out of a bare repository, which release 1.0 took for the project."""
    if not old.is_dir():
        return []
    if new.exists():
        return [f"{old} is ignored, because {new} exists. Copy what you need from it."]
    shutil.move(old, new)
    return [f"{old} has been moved to {new}."]
