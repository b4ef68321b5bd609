"""Carry out a goal's operations in git and tmux, one at a time, on a thread.

The code for checks and git operations is slow to load, so a room imports it with its first goal.
"""

import asyncio
import contextlib
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from csp.checks import sandbox
from csp.config import csp_toml
from csp.gateway.goals import supervisor
from csp.gateway.goals.creation import RepositoryInfo
from csp.gateway.goals.state import Goal, GoalIndex
from csp.gateway.goals.supervisor import FinalBranch
from csp.gateway.hub import Hub
from csp.gateway.room.messages import deliveries
from csp.gateway.room.room import Room
from csp.gateway.services.action_runner import report_failure
from csp.gateway.state.run_state import Run
from csp.git import repository, stash_guard
from csp.git.runner import Git
from csp.modes.engine.actions import Operation
from csp.modes.goals import operations
from csp.modes.goals.operations import OperationResult, WorktreeCommand
from csp.protocol.errors import CspError, Refused
from csp.protocol.goals import GoalInput
from csp.protocol.records import Record
from csp.protocol.text import one_line, plain
from csp.storage import files
from csp.storage.home import RoomHome
from csp.storage.locations import csp_command
from csp.system import command_runner
from csp.system.tasks import start_task

T = TypeVar("T")

_WORKER_SECONDS = 120


class GoalExecutor:
    """Does all I/O for the goals of one room."""

    def __init__(self, home: RoomHome, room: Room) -> None:
        self._home = home
        self._room = room
        self._lock = asyncio.Lock()  # an operation that is cancelled while it waits never begins

    async def inspect_repository(self, folder: str | None) -> RepositoryInfo:
        return await asyncio.to_thread(self._inspect, folder or str(self._home.project()))

    async def verify(self, brief: GoalInput) -> None:
        """Refuse a goal whose check could test the user's checkout in place of its branch."""
        from csp.checks import commands

        await asyncio.to_thread(commands.verify, self._relocated(brief), brief.check)

    async def execute(
        self, run: Run, action: Operation | WorktreeCommand
    ) -> tuple[str, int | None]:
        """Carry out an action of a goal's run."""
        brief = self._room.state.folds[GoalIndex].by_run[run.id].brief
        if isinstance(action, WorktreeCommand):
            return await self.run(brief, action)
        return await self.do(brief, action)

    async def run(self, brief: GoalInput, command: WorktreeCommand) -> tuple[str, int | None]:
        """Run a check, a setup or a mode's own command in its worktree."""
        from csp.checks import commands

        brief = self._relocated(brief)
        worktree = command.worktree
        line = command.as_shown()
        temporary = tempfile.TemporaryDirectory(prefix="csp-check-", ignore_cleanup_errors=True)
        with temporary as scratch:
            where = worktree, command.is_a_setup, Path(scratch), command.environment
            async with contextlib.AsyncExitStack() as held:
                # CSP itself reads the checkout, here and in operations. A check must not be blamed.
                await held.enter_async_context(self._lock)
                how = await asyncio.to_thread(commands.invocation, brief, line, *where)
                if not command.pauses_operations:
                    await held.aclose()
                watching = contextlib.ExitStack()
                watching.enter_context(how.watch or contextlib.nullcontext())
                held.push_async_callback(asyncio.to_thread, watching.close)  # a trace can be long
                ended = await command_runner.execute(
                    how.arguments, command.timeout, how.folder, how.environment, command.stdin
                )
            return await asyncio.to_thread(commands.outcome, worktree, Path(scratch), ended)

    async def do(self, brief: GoalInput, operation: Operation) -> tuple[str, int]:
        """Carry out an operation, and return its output and status as a command would."""
        from csp.gateway.goals.git_operations import carry_out

        brief = self._relocated(brief)
        done = OperationResult()
        try:
            match operation:
                case operations.StartWorker(worker):
                    await self._start_worker(brief, worker)
                case operations.StopWorker(worker):
                    screen = await self._with_git(brief, lambda git: self._csp_worker(git, worker))
                    done = OperationResult(text=screen)
                case _:
                    done = await self._with_git(brief, lambda git: carry_out(git, brief, operation))
        except (CspError, OSError, ValueError) as error:
            return one_line(str(error), 1000), 1
        return done.model_dump_json(), 0

    async def clean_up(self, goal: Goal) -> FinalBranch:
        """Stop the goal's workers, save their unfinished work, and describe its branch."""
        from csp.gateway.goals.git_operations import clean_up

        brief = self._relocated(goal.brief)
        problems = []
        if not goal.is_accepted:
            return FinalBranch()
        await self._with_git(brief, lambda _: None)  # a worker may be half started
        for worker in brief.workers.keys() & self._room.state.seats.keys():
            output, status = await self.do(brief, operations.StopWorker(worker))
            if status:
                problems.append(output)
        try:
            branch = await self._with_git(brief, lambda git: clean_up(git, brief))
        except (CspError, OSError) as error:
            branch = FinalBranch()
            problems.append(str(error))
        return branch._replace(problem=" ".join(problems))

    def _relocated(self, brief: GoalInput) -> GoalInput:
        """Return the brief with its paths where they are, if the project has moved since."""
        relocated = self._home.project_tracker.relocated
        if (root := relocated(brief.checkout.root)) == brief.checkout.root:
            return brief
        variables = {
            name: os.pathsep.join(map(relocated, value.split(os.pathsep)))
            for name, value in brief.variables.items()
        }
        checkout = brief.checkout.model_copy(update={"root": root})
        return brief.model_copy(update={"checkout": checkout, "variables": variables})

    def _inspect(self, folder: str) -> RepositoryInfo:
        repository.check_git_for_goals()
        checkout = repository.inspect(folder)
        project = self._home.project()
        git = Git(checkout.root)
        if repository.common_folder(git) != repository.common_folder(Git(str(project))):
            raise Refused(f"Room {self._home.name} belongs to {project}, not to {git.folder}.")
        return RepositoryInfo(
            checkout,
            str(self._home.worktrees),
            repository.last_goal(git),
            csp_toml.load().goals,
            _has_an_untrusted_check(),
            sandbox.available() or "",
        )

    async def _start_worker(self, brief: GoalInput, worker: str) -> None:
        from csp.checks import commands

        seat = self._room.state.seats.get(worker)
        if seat is None or deliveries.seat_state(self._room, seat)[0] == "offline":
            flags = ("--like", brief.workers[worker], "--folder", brief.worktree(worker))

            def start(git: Git) -> None:
                variables = commands.workers_variables(brief, brief.worktree(worker))
                variables |= stash_guard.variables(brief.worktree(worker))
                self._csp_worker(git, worker, *flags, variables=variables)

            await self._with_git(brief, start)

    def _csp_worker(self, git: Git, *words: str, variables: dict[str, str] | None = None) -> str:
        """Run `csp worker`, since the gateway knows nothing of tmux. Return what it prints."""
        try:
            done = subprocess.run(
                csp_command("worker", "--room", self._home.name, *words),
                stdin=subprocess.DEVNULL,
                env=os.environ | (variables or {}),
                capture_output=True,
                pass_fds=git.locks,
                timeout=_WORKER_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            cause = f"The pane of {words[0]} took over {_WORKER_SECONDS} s."
            raise Refused(f"{cause} Try `csp doctor`.") from None
        if done.returncode:
            raise Refused(done.stderr.decode(errors="replace").removeprefix("csp: "))
        return plain(done.stdout.decode(errors="replace")).strip("\n")

    async def _with_git(self, brief: GoalInput, work: Callable[[Git], T]) -> T:
        """Lock the worktrees. A git that outlives a killed gateway keeps the lock until it ends."""

        def locked() -> T:
            with files.lock(Path(brief.worktrees) / ".lock") as lock:
                return work(Git(brief.checkout.root, [lock.fileno()]))

        async with self._lock:
            return await asyncio.to_thread(locked)


class GoalFinisher:
    """Cleans up after each goal whose run is over, and then gives the goal its final status."""

    def __init__(self, hub: Hub, executor: GoalExecutor) -> None:
        self._hub = hub
        self._executor = executor
        self._begun: set[str] = set()

    def follow(self, _: list[Record]) -> None:
        for goal in supervisor.awaiting_clean_up(self._hub.room):
            if goal.id not in self._begun:
                self._begun.add(goal.id)
                start_task(self._finish(goal))

    async def _finish(self, goal: Goal) -> None:
        try:
            await self._hub.eventually_synced()
            branch = await self._executor.clean_up(goal)
        except Exception as error:  # or the goal would never end
            branch = FinalBranch(problem=report_failure(error))
        supervisor.conclude(self._hub.room, goal, branch)
        self._hub.publish()


def _has_an_untrusted_check() -> bool:
    try:
        return bool(csp_toml.untrusted_warning() and csp_toml.read_project().goals.check)
    except CspError:  # the file has a mistake, so it may have one
        return True
