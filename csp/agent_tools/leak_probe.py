"""Try, from inside a sandbox, to reach a process and a server that were started outside it."""

import os
import socket
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import psutil

_VARIABLE = "CSP_LEAK_TRIAL"
_OUTSIDE = "import sys; print(flush=True); sys.stdin.read()"
_INSIDE = """
import contextlib, socket, sys
folder, variable, pid, port = sys.argv[1:]
sys.path.append(folder)
import psutil
with contextlib.suppress(psutil.Error, OSError):
    if variable in psutil.Process(int(pid)).environ():
        sys.exit(1)
with contextlib.suppress(OSError):
    socket.create_connection(("127.0.0.1", int(port)), 5)
    sys.exit(1)
"""


def finds_no_leak(confine: Callable[[list[Path]], list[str]]) -> bool:
    """`confine` returns the words that go before a command which may read the given folders."""
    packages = Path(psutil.__file__).parents[1]
    python, pipe = [os.path.realpath(sys.executable), "-I", "-S", "-c"], subprocess.PIPE
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        subprocess.Popen([*python, _OUTSIDE], env={_VARIABLE: "1"}, stdin=pipe, stdout=pipe) as one,
    ):
        assert one.stdout
        one.stdout.readline()  # by now it has its own environment
        facts = map(str, (packages, _VARIABLE, one.pid, server.getsockname()[1]))
        before = confine([Path(sys.base_prefix).resolve(), Path(python[0]).parent, packages])
        trial = [*before, *python, _INSIDE, *facts]
        done = subprocess.run(trial, cwd="/", capture_output=True, timeout=20, check=False)
    return done.returncode == 0
