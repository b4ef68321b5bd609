"""Keep running what the room's runs want run: commands, tool calls, and the chores of goals."""

import asyncio
import os
from collections.abc import Awaitable, Callable

from csp import executor
from csp.gateway import conductor
from csp.gateway.goals import tending
from csp.gateway.goals.foreman import Foreman
from csp.gateway.goals.state import Goal
from csp.gateway.masking import Masking
from csp.gateway.room import Room
from csp.gateway.tools import ToolDesk
from csp.modes.tasks import Action, Command, ToolCall


async def execute(
    command: Command, folder: str | None, environment: dict[str, str] | None = None
) -> tuple[str, int | None]:
    variables = {**(environment or os.environ), **command.environment}
    return await executor.execute(
        command.arguments, command.timeout, command.folder or folder, variables, command.stdin
    )


class Actions:
    def __init__(
        self,
        room: Room,
        foreman: Foreman,
        tools: ToolDesk,
        masking: Masking,
        synced: Callable[[], Awaitable[None]],
        publish: Callable[[], None],
    ) -> None:
        self._room, self._foreman, self._tools, self._masking = room, foreman, tools, masking
        self._synced, self._publish = synced, publish
        self._running: dict[tuple[int, int], asyncio.Task[None]] = {}  # by run and task
        self._tidying: dict[str, asyncio.Task[None]] = {}  # by goal

    def match(self) -> None:
        lives = self._room.lives.values()
        wanted = {
            (live.id, task): action for live in lives for task, action in live.commands.items()
        }
        for key in self._running.keys() - wanted.keys():
            self._running.pop(key).cancel()
        for key in wanted.keys() - self._running.keys():
            self._running[key] = asyncio.create_task(self._execute(*key, wanted[key]))
        for goal in tending.ending(self._room):
            if goal.id not in self._tidying:
                self._tidying[goal.id] = asyncio.create_task(self._tidy(goal))

    async def _execute(self, run: int, task: int, action: Action) -> None:
        started = self._room.state.runs.get(run).started
        await self._synced()
        status: int | None
        if isinstance(action, Command):
            environment = None if started.is_in_the_background else self._room.environment
            output, status = await execute(action, started.folder, environment)
        elif isinstance(action, ToolCall):
            output, status = await self._tools.call_for_a_mode(action, started.by)
        else:
            output, status = await self._foreman.do(
                self._room.state.goals.by_run[run].brief, action
            )
        mask = await self._masking.mask()
        conductor.command_ended(self._room, run, task, mask.text(output), status)
        self._publish()

    async def _tidy(self, goal: Goal) -> None:
        await self._synced()
        tending.conclude(self._room, goal, await self._foreman.tidy(goal))
        del self._tidying[goal.id]
        self._publish()
