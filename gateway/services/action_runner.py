"""Carry out the actions of runs that need I/O: commands, tool calls and operations."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from typing import Any

from csp.gateway.auth.masking import Masking
from csp.gateway.hub import Hub
from csp.gateway.room.runs import reconciler, run_ending
from csp.gateway.room.runs.live_run import StarterEnvironment
from csp.gateway.services.tool_proxy import ToolProxy
from csp.gateway.state.run_state import Run
from csp.git import moves
from csp.modes.engine.actions import CommandAction, RunCommand, ToolCall
from csp.modes.review.operations import ReadChanges
from csp.protocol.errors import CspError
from csp.protocol.records import Record
from csp.protocol.text import one_line
from csp.storage.home import RoomHome
from csp.storage.logs import log
from csp.system import command_runner
from csp.system.tasks import start_task

Executor = Callable[[Run, Any], Awaitable[tuple[str, int | None]]]  # returns output and status


ENVIRONMENT_SECONDS = 15.0
_LOST_ENVIRONMENT = "the gateway restarted, and lost the environment for its commands. Run it again"


async def execute(
    command: RunCommand, folder: str | None, environment: dict[str, str] | None = None
) -> tuple[str, int | None]:
    variables = {**(environment or os.environ), **command.environment}
    return await command_runner.execute(
        command.arguments, command.timeout, folder, variables, command.stdin
    )


class ActionRunner:
    """Keeps one task for each action that a run waits for, and reports its outcome."""

    def __init__(self, home: RoomHome, hub: Hub, tools: ToolProxy, masking: Masking) -> None:
        # By the action's class, or the nearest class that it is derived from.
        self.executors: dict[type, Executor] = {
            RunCommand: self._run_command,
            ToolCall: tools.call_for_a_run,
            ReadChanges: self._read_changes,
        }
        self._home = home
        self._hub = hub
        self._room = hub.room
        self._masking = masking
        self._running: dict[tuple[int, int], asyncio.Task[None]] = {}  # by run and number

    def follow(self, _: list[Record]) -> None:
        """Start the actions that are newly wanted, and cancel those that no longer are."""
        wanted = {
            (live.id, number): action
            for live in self._room.live_runs.values()
            for number, action in live.commands.items()
        }
        for key in self._running.keys() - wanted.keys():
            self._running.pop(key).cancel()
        for key in wanted.keys() - self._running.keys():
            self._running[key] = start_task(self._execute(*key, wanted[key]))

    async def _execute(self, run: int, number: int, action: CommandAction) -> None:
        try:
            await self._hub.eventually_synced()
            kind = next(kind for kind in type(action).__mro__ if kind in self.executors)
            output, status = await self.executors[kind](self._room.state.runs.get(run), action)
            output = (await self._masking.mask()).text(output)
        except Exception as error:  # or its run would wait for ever
            output, status = report_failure(error), None
        reconciler.command_ended(self._room, run, number, output, status)
        self._hub.publish()

    async def _run_command(self, run: Run, command: RunCommand) -> tuple[str, int | None]:
        starter = self._room.features[StarterEnvironment]

        def is_known() -> bool:
            return starter.variables is not None

        # After a restart, the run's starter gets some time to send its environment again.
        is_forgotten = run.started.has_environment and not is_known()
        if is_forgotten and not await self._hub.until(is_known, ENVIRONMENT_SECONDS):
            run_ending.end(self._room, run, "failed", _LOST_ENVIRONMENT)
            self._hub.publish()
            return _LOST_ENVIRONMENT, None
        environment = starter.variables if self._room.policy(run.id).is_foreground else None
        return await execute(command, self._folder_of(run), environment)

    async def _read_changes(self, run: Run, wanted: ReadChanges) -> tuple[str, int]:
        """Read the changes for a review. Return a `Snapshot` as JSON and 0, or the cause and 1."""
        from csp.git import changes  # slow to load, and only a review needs it

        seats = {
            # A seat that has not connected since a restart has not said where it works.
            seat.id: self._room.presence[seat.id].folder or str(self._home.worktrees / seat.id)
            for seat in self._room.state.programs()
            if seat.kind != "worker"
        }
        shared = os.getcwd()
        folder = self._folder_of(run) or shared
        try:
            snapshot = await asyncio.to_thread(changes.read, wanted, folder, seats, shared)
        except CspError as error:
            return str(error), 1
        return snapshot.model_dump_json(), 0

    def _folder_of(self, run: Run) -> str | None:
        return run.started.folder and moves.found_again(self._home, run.started.folder)


def report_failure(error: Exception) -> str:
    """Log an error that nothing expected, and return its cause in one line."""
    log.error("an action has failed", exc_info=error)
    cause = str(error) if isinstance(error, CspError | OSError) else repr(error)
    return one_line(f"CSP could not do this step: {cause}", 500)
