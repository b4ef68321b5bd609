"""Start a command under `tracer`, and read which paths it has looked up."""

import contextlib
import functools
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from csp.checks import tracer

_PROBE_SECONDS = 20


class Trace(NamedTuple):
    paths: set[Path]
    is_complete: bool


@functools.cache
def is_available() -> bool:
    """Whether tracing works here. It needs Linux 5.3, and a container may forbid ptrace."""
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(subprocess.SubprocessError):
        log = Path(folder, "log")
        probe = [*command_line(log), "/bin/sh", "-c", "test -d probe; :"]
        subprocess.run(probe, cwd=folder, capture_output=True, timeout=_PROBE_SECONDS, check=True)
        trace = read(log)
        return trace.is_complete and Path(folder, "probe").resolve() in trace.paths
    return False


def command_line(log: Path) -> list[str]:
    """Return the words that go before a command."""
    script = shutil.copy(tracer.__file__, log.parent)  # the project that is watched may be CSP
    return [sys.executable, "-I", "-S", str(script), str(log)]


def read(log: Path) -> Trace:
    try:
        entries = set(os.fsdecode(log.read_bytes()).split("\0")) - {""}
    except FileNotFoundError:  # the command has emptied the temporary folder
        return Trace(set(), is_complete=False)
    paths = set(map(Path, entries - {tracer.NOT_FOLLOWED}))
    return Trace(paths, is_complete=tracer.NOT_FOLLOWED not in entries)
