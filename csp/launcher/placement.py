"""Check where seats would work, and say what that leaves behind."""

import os
import shlex
from pathlib import Path

from csp.git import repository
from csp.git.runner import Git
from csp.launcher import saved_seats
from csp.launcher.plan import SeatPlan, is_practice
from csp.protocol.errors import CspError
from csp.protocol.goals import BRANCH_PREFIX
from csp.protocol.text import count
from csp.storage import home
from csp.storage.home import RoomHome
from csp.storage.project import check_working_folder, project_at, working_folder

_MOST_ROOMS_NAMED = 3


def enter_project(room: RoomHome, has_new_seats: bool) -> None:
    """From another project, go to the room's. Refuse new seats there: they would work apart."""
    project = room.project()
    here = project_at(working_folder())
    if project is None or room.project_tracker.belongs_to(here):
        check_working_folder()
    elif not project.is_dir():
        if has_new_seats or not room.is_open():
            raise CspError(room.project_tracker.missing_project_note())
    elif has_new_seats:
        raise CspError(
            f"Room {room.name} belongs to {project}, and this is {here.folder}. Run this there, "
            "or name another room, or add --here to move the room to this project."
        )
    else:
        os.chdir(project)


def lost_rooms() -> list[str]:
    """Point to the rooms whose folder is gone, as a new room's project may be one of them."""
    name = home.project_root().name
    lost = [room for room in RoomHome.every() if _is_lost(room)]
    lost.sort(key=lambda room: (not room.name.startswith(name), -room.path.stat().st_mtime))
    return [
        f"Room {room.name} was in {room.project()}, which is gone. If this is that project, "
        f"`csp down` and then `csp up --room {room.name} --here` continue with its history."
        for room in lost[:_MOST_ROOMS_NAMED]
    ]


def check_can_move(room: RoomHome, seated: list[SeatPlan]) -> None:
    """Refuse to give a worktree to a seat whose program is running somewhere else."""
    for seat in seated:
        running = saved_seats.plan_of(room, seat.name)
        if is_in_a_worktree(room, seat) and (running is None or running.folder != seat.folder):
            where = f"in {running.folder}" if running else "elsewhere"
            raise CspError(
                f"{seat.name} is running {where}, and cannot move to a worktree while it runs. "
                "Nothing was changed. Run `csp down`, and then this command again."
            )


def unchanged_seats(room: RoomHome, seated: list[SeatPlan]) -> list[str]:
    """Name the running seats that were asked for with another role, command or folder."""
    notes = []
    for seat in seated:
        running = saved_seats.plan_of(room, seat.name)
        if running is None:
            continue
        if seat.role == "orchestrator" and running.role != seat.role:
            notes.append(f"{seat.name} is already running, so it does not become the orchestrator.")
        if (running.command, running.folder) != (seat.command, seat.folder):
            notes.append(
                f"{seat.name} is already in the room, and keeps running "
                f"{shlex.join(running.command)} in {running.folder}."
            )
    return notes


def lost_conversations(room: RoomHome, seats: list[SeatPlan]) -> list[str]:
    """Name the seats that have had a conversation, and are not going on with it."""
    notes = []
    for seat in seats:
        folder = saved_seats.conversation_folder(room, seat.name)
        is_by_choice = saved_seats.asks_for_another_conversation(room, seat)
        if folder and not (seat.resumes or is_by_choice):
            cause = f" Its last one belongs to {folder}." if folder != seat.folder else ""
            notes.append(f"{seat.name} starts a new conversation.{cause}")
    return notes


def left_out(room: RoomHome, seats: list[SeatPlan]) -> list[str]:
    """Name the saved seats that a room leaves out if it opens with these seats."""
    starting = {seat.name for seat in seats}
    return [
        f"The saved seat {name} is left out. `csp add {name}` brings it back, and it can then "
        "continue its conversation."
        for name in saved_seats.commands(room)
        if not (name in starting or is_practice([name]))
    ]


def outside_the_project(room: RoomHome, seat: SeatPlan) -> list[str]:
    if seat.host or room.project_tracker.belongs_to(project_at(Path(seat.folder))):
        return []
    return [
        f"{seat.name} works in {seat.folder}. The room's memory, instructions and goals "
        f"belong to {room.project()}."
    ]


def work_left_behind(room: RoomHome) -> list[str]:
    """Name the worktrees that no seat is in, and that have work which the project lacks."""
    in_use = saved_seats.folders(room)
    own = (path for path in sorted(room.worktrees.glob("[!.]*/")) if not path.is_symlink())
    unused = (path for path in own if str(path) not in in_use)
    return [note for path in unused if (note := _work_in(room, path))]


def is_in_a_worktree(room: RoomHome, seat: SeatPlan) -> bool:
    return Path(seat.folder).parent == room.worktrees


def _work_in(room: RoomHome, worktree: Path) -> str | None:
    git = Git(str(worktree))
    project = Git(str(room.project()))
    try:
        shared = repository.common_folder(git)
        if shared is None or shared != repository.common_folder(project):
            return f"{worktree} was a worktree of another clone. Its files are still there."
        if project.tip(f"{BRANCH_PREFIX}{room.name}.{worktree.name}") is None:
            return None  # a goal's, which reports on its own work
        changes = git.names("status", "--porcelain", "--no-renames", "--untracked-files=all")
        commits = git("rev-list", "HEAD", "--not", project.commit_of("HEAD") or "HEAD").split()
    except CspError as error:
        return f"{worktree} may have work that is not merged. {error}"
    left = []
    if changes:
        left.append(f"uncommitted changes in {count(len(changes), 'file')}")
    if commits:
        left.append(f"{count(len(commits), 'unmerged commit')} on {git.branch() or 'no branch'}")
    if not left:
        return None
    return (
        f"No seat is in the worktree {worktree}, which has {' and '.join(left)}. "
        f"`csp up --worktrees` gives it back to {worktree.name}."
    )


def _is_lost(room: RoomHome) -> bool:
    try:
        project = room.project()
    except CspError:
        return False
    has_history = room.journal.exists() and not room.owner_lock.exists()
    return project is not None and has_history and not os.path.isdir(project)
