"""Keep running what the room's runs want run: commands, tool calls, and the chores of goals."""

import asyncio
import os
from collections.abc import Awaitable, Callable

import structlog

from csp.gateway.auth.masking import Masking
from csp.gateway.goals import supervisor
from csp.gateway.goals.executor import GoalExecutor
from csp.gateway.goals.state import Goal, GoalIndex
from csp.gateway.room.room import Room
from csp.gateway.room.runs import reconciler, run_ending
from csp.gateway.room.runs.live_run import StarterEnvironment
from csp.gateway.services import review_changes
from csp.gateway.services.tool_proxy import ToolProxy
from csp.git import moves
from csp.modes.engine.actions import Action, RunCommand, ToolCall
from csp.modes.goals.operations import WorktreeCommand
from csp.modes.review.changes import ReadChanges
from csp.protocol.errors import CspError
from csp.protocol.text import one_line
from csp.storage.home import RoomHome
from csp.system import command_runner
from csp.system.tasks import start_task

log = structlog.get_logger()

ENVIRONMENT_SECONDS = 15.0
_LOST_ENVIRONMENT = (
    "the gateway restarted, and the environment for its commands was not sent again. Run it anew"
)


async def execute(
    command: RunCommand, folder: str | None, environment: dict[str, str] | None = None
) -> tuple[str, int | None]:
    variables = {**(environment or os.environ), **command.environment}
    return await command_runner.execute(
        command.arguments, command.timeout, folder, variables, command.stdin
    )


class ActionRunner:
    def __init__(
        self,
        home: RoomHome,
        room: Room,
        foreman: GoalExecutor,
        tools: ToolProxy,
        masking: Masking,
        synced: Callable[[], Awaitable[None]],
        publish: Callable[[], None],
        until: Callable[[Callable[[], object], float], Awaitable[bool]],
    ) -> None:
        self._home = home
        self._until = until
        self._room, self._foreman, self._tools, self._masking = room, foreman, tools, masking
        self._synced, self._publish = synced, publish
        self._running: dict[tuple[int, int], asyncio.Task[None]] = {}  # by run and task
        self._tidying: dict[str, asyncio.Task[None]] = {}  # by goal

    def match(self) -> None:
        lives = self._room.live_runs.values()
        wanted = {
            (live.id, task): action for live in lives for task, action in live.commands.items()
        }
        for key in self._running.keys() - wanted.keys():
            self._running.pop(key).cancel()
        for key in wanted.keys() - self._running.keys():
            self._running[key] = start_task(self._execute(*key, wanted[key]))
        for goal in supervisor.ending(self._room):
            if goal.id not in self._tidying:
                self._tidying[goal.id] = start_task(self._tidy(goal))

    async def _execute(self, run: int, task: int, action: Action) -> None:
        try:
            await self._synced()
            output, status = await self._carry_out(run, action)
            output = (await self._masking.mask()).text(output)
        except Exception as error:  # else its run would wait for ever
            output, status = _describe(error), None
        reconciler.command_ended(self._room, run, task, output, status)
        self._publish()

    async def _carry_out(self, run: int, action: Action) -> tuple[str, int | None]:
        started, goals = self._room.state.runs.get(run).started, self._room.state.folds[GoalIndex]
        folder = started.folder and moves.found_again(self._home, started.folder)
        if isinstance(action, ToolCall):
            return await self._tools.call_for_a_mode(action, started.by)
        if isinstance(action, ReadChanges):
            return await review_changes.read(self._room, self._home, action, folder)
        if not isinstance(action, RunCommand):
            return await self._foreman.do(goals.by_run[run].brief, action)
        if isinstance(action, WorktreeCommand):
            return await self._foreman.run(goals.by_run[run].brief, action)
        if started.has_environment and not await self._has_environment():
            run_ending.end(self._room, self._room.state.runs.get(run), "failed", _LOST_ENVIRONMENT)
            self._publish()
            return _LOST_ENVIRONMENT, None
        environment = (
            self._room.features[StarterEnvironment].variables
            if self._room.policy(run).is_foreground
            else None
        )
        return await execute(action, folder, environment)

    async def _has_environment(self) -> bool:
        """Wait for the run's starter to send it again, if a restart has forgotten it."""

        def is_known() -> bool:
            return self._room.features[StarterEnvironment].variables is not None

        return is_known() or await self._until(is_known, ENVIRONMENT_SECONDS)

    async def _tidy(self, goal: Goal) -> None:
        try:
            await self._synced()
            tidied = await self._foreman.tidy(goal)
        except Exception as error:  # else the goal would never end
            tidied = supervisor.FinalBranch(problem=_describe(error))
        supervisor.conclude(self._room, goal, tidied)
        del self._tidying[goal.id]
        self._publish()


def _describe(error: Exception) -> str:
    """Log an error that nothing expected, and return its cause in one line."""
    log.error("an action has failed", exc_info=error)
    cause = str(error) if isinstance(error, CspError | OSError) else repr(error)
    return one_line(f"CSP could not carry it out: {cause}", 500)
