"""Make sure that a child's process group ends, even if this process is killed."""

import asyncio
import contextlib
import os
import signal
import subprocess
from collections.abc import AsyncIterator

_KILL = 'kill -s KILL -- "-$0"'


def send(group: int, number: signal.Signals) -> None:
    """Signal every process in a group, unless the group is gone."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


@contextlib.asynccontextmanager
async def supervised(group: int, grace_seconds: int = 0) -> AsyncIterator[None]:
    """Kill a process group on leaving the block, or when this process dies inside it.

    A shell waits on a pipe from this process, which closes however the process ends. With
    `grace_seconds`, that shell sends SIGTERM first, which lets `docker run` stop its container.
    """
    ending = f'kill -s TERM -- "-$0" && sleep {grace_seconds} && {_KILL}'
    command = ["/bin/sh", "-c", f"read -r _; {ending if grace_seconds else _KILL}", str(group)]
    watchdog = None
    try:
        watchdog = await asyncio.create_subprocess_exec(
            *command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        yield
    finally:
        send(group, signal.SIGKILL)
        if watchdog:
            with contextlib.suppress(ProcessLookupError):
                watchdog.kill()
            await watchdog.communicate()
