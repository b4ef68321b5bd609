"""The one way to start a background task.

The event loop holds only a weak reference to a task, and reports its failure late or never. So
ruff bans `asyncio.create_task` everywhere else. For work whose failure must end the caller too,
use `asyncio.TaskGroup` or `first_finished`.
"""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, Self, TypeVar

T = TypeVar("T")

# Not structlog, which writes to stdout in a process without a log file, such as `csp mcp`.
log = logging.getLogger(__name__)


class BackgroundTasks:
    """The running tasks of one owner. Used in a `with` block, it cancels them at the end."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, T], *, log_failure: bool = True) -> asyncio.Task[T]:
        """Start `work` and keep it until it ends. Turn the log off if you read its outcome."""
        task = asyncio.create_task(work)  # noqa: TID251
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        if log_failure:
            task.add_done_callback(_log_failure)
        return task

    def cancel(self) -> None:
        for task in self._running:
            task.cancel()

    async def wait(self) -> None:
        """Wait until the tasks that are running now have ended, apart from the caller's own."""
        if others := self._running - {asyncio.current_task()}:
            await asyncio.wait(others)

    async def close(self) -> None:
        """Cancel the tasks, and wait until they have cleaned up."""
        self.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()


# For a task that is cancelled through its own handle, or that ends with the event loop.
start_task = BackgroundTasks().start


async def first_finished(*alternatives: Coroutine[Any, Any, T]) -> T:
    """Run them side by side, and return or raise what the first to end does. Cancel the rest."""
    tasks = BackgroundTasks()
    started = [tasks.start(work, log_failure=False) for work in alternatives]
    try:
        return await next(iter(asyncio.as_completed(started)))
    finally:
        await tasks.close()


def _log_failure(task: asyncio.Task[Any]) -> None:
    if not task.cancelled() and (error := task.exception()):
        log.error("a background task has failed", exc_info=error)
