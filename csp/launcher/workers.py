"""Seats that work in worktrees: a goal's workers, and those of `csp up --worktrees`."""

import contextlib
import subprocess
from dataclasses import replace
from pathlib import Path

from csp.client import rpc
from csp.config.csp_toml import Config
from csp.git import repository
from csp.git.runner import Git
from csp.git.worktree import Worktree
from csp.launcher import exited_pane, placement, plan, rooms, saved_seats
from csp.launcher.plan import SeatPlan
from csp.protocol import methods
from csp.protocol.errors import CspError, Refused
from csp.protocol.goals import BRANCH_PREFIX
from csp.protocol.seats import OneSeat
from csp.sidecar.profiles.command_line import for_worker
from csp.storage import home
from csp.storage.home import RoomHome
from csp.storage.project import project_at

_SCREEN_LINES = 15


def start(room: RoomHome, name: str, agent: str, folder: str, config: Config) -> None:
    """Run what `agent` runs, in a conversation of its own."""
    if name in room.occupied_seats():
        return  # it has only lost the gateway for a moment
    like = saved_seats.plan_of(room, agent) or plan.for_seat(agent, config)
    command = for_worker(like.profile, like.absolute_command)
    dismiss(room, name)
    git = Git(folder)
    worktree = Worktree(git, git("rev-parse", "--show-toplevel"))
    worktree.leave_out_session_files(like.profile.session_files)
    rooms.add_seat(room, SeatPlan(name, like.profile, command, folder=folder, is_a_worker=True))


def dismiss(room: RoomHome, name: str) -> str:
    """Stop a worker and return its last screen. It ends first, so that it can report its usage."""
    screen = ""
    with contextlib.suppress(CspError):  # it has no pane
        screen = exited_pane.last_screen(room, name)
    rooms.close_pane(room, name)
    with contextlib.suppress(Refused):  # it may never have been seated
        rpc.call(room, methods.REMOVE_SEAT, OneSeat(seat=name))
    lines = [line.rstrip() for line in screen.split("\n") if line.strip()]
    return "\n".join(lines[-_SCREEN_LINES:])


def in_worktrees(room: RoomHome, seats: list[SeatPlan]) -> list[SeatPlan]:
    """Return the seats with the folders that `prepare` makes. A shell stays where it is."""
    return [
        replace(seat, folder=str(room.worktrees / seat.name), command=seat.absolute_command)
        if not (seat.profile.literal or seat.host)
        else seat
        for seat in seats
    ]


def prepare(room: RoomHome, seats: list[SeatPlan], config: Config) -> list[str]:
    """Make the worktrees that are missing, and return a line on each. The rest stay as they are."""
    seats = [seat for seat in seats if placement.is_in_a_worktree(room, seat)]
    if not seats:
        return []
    here = project_at(Path.cwd())
    checkout = repository.inspect(str(here.checkout or home.project_root()))
    git = Git(checkout.root)
    setup = config.goals.setup
    lines = []
    for seat in seats:
        worktree = Worktree(git, seat.folder)
        branch = f"{BRANCH_PREFIX}{room.name}.{seat.name}"
        if not worktree.exists():
            commit = git.tip(branch) or checkout.head
            repository.make_branch(git, branch, commit)
            worktree.enter(commit, setup, branch)
        if setup and not worktree.is_set_up(setup):
            if subprocess.call(setup, shell=True, cwd=seat.folder):
                raise CspError(f"The setup `{setup}` failed in {seat.folder}.")
            worktree.keep_untracked(setup)
        current = worktree.git.branch() or "no branch"
        lines.append(f"{seat.name} works in {seat.folder}, on {current}.")
    if checkout.is_dirty:
        lines.append("The worktrees do not have your uncommitted changes.")
    return lines
