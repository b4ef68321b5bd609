"""The sidecar's end of `hook`: a Unix socket in a private folder."""

import asyncio
import contextlib
import json
import os
import shlex
import socket
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from csp.seat import scratch
from csp.sidecar import hook
from csp.storage.logs import log

COMMAND = shlex.join([sys.executable, "-I", "-S", str(Path(hook.__file__).resolve())])
COMMAND_VARIABLE = "CSP_HOOK"  # an installed hook runs this, so outside a room it does nothing


def listen(folder: Path) -> socket.socket:
    """Listen before the CLI starts, so that its first hook finds someone there."""
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(scratch.socket_path(folder, "hooks")))
    listener.listen()
    return listener


def unheard(folder: Path, since: float) -> Iterator[dict[str, Any]]:
    """Yield the hooks from that time on that the sidecar of this scratch folder did not answer."""
    for path in sorted(scratch.socket_folder(folder).glob(f"{hook.UNHEARD}*")):
        with contextlib.suppress(OSError, ValueError, TypeError):  # it may have been cut short
            # After a reboot, anyone could have made a folder of that name.
            is_ours = path.lstat().st_uid == os.getuid()
            if is_ours and int(path.name.removeprefix(hook.UNHEARD)) >= since * 1e9:
                yield dict(json.loads(path.read_bytes()))


async def serve(
    listener: socket.socket, on_hook: Callable[[dict[str, Any]], "Future[str] | None"]
) -> None:
    async def receive(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer):
            try:
                payload = dict(json.loads(await reader.read()))
            except (ValueError, TypeError, OSError) as error:
                log.warning("unreadable hook", cause=str(error))
            else:
                if output := on_hook(payload):
                    writer.write(hook.HOLD_ON)
                    writer.write((await asyncio.wrap_future(output)).encode())
                else:
                    writer.write(hook.HEARD)

    async with await asyncio.start_unix_server(receive, sock=listener) as server:
        await server.serve_forever()
