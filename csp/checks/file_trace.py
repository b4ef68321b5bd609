"""Start a command under `tracer`, and read which paths it has looked up."""

import contextlib
import functools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from csp.checks import tracer

_PROBE_SECONDS = 20


class Trace(NamedTuple):
    paths: set[str]  # there can be a million, and a Path is slow to make
    is_complete: bool
    needs_ptrace: bool  # the command failed, and has tried to trace a process itself

    def has_looked_up(self, path: Path) -> bool:
        return str(path) in self.paths

    def files_in(self, folder: Path) -> Iterator[Path]:
        """Yield the files that were looked up at any depth below the folder, and that exist."""
        start = f"{folder}/"
        return (Path(p) for p in self.paths if p.startswith(start) and os.path.isfile(p))

    def has_listed(self, folder: Path) -> bool:
        return f"{folder}/" in self.paths


@functools.cache
def is_available() -> bool:
    """Whether tracing works here. It needs Linux 5.3, and a container may forbid ptrace."""
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(subprocess.SubprocessError):
        log = Path(folder, "log")
        probe = [*command_line(log), "/bin/sh", "-c", "test -d probe; :"]
        subprocess.run(probe, cwd=folder, capture_output=True, timeout=_PROBE_SECONDS, check=True)
        trace = read(log)
        return trace.is_complete and trace.has_looked_up(Path(folder, "probe").resolve())
    return False


def command_line(log: Path) -> list[str]:
    """Return the words that go before a command."""
    script = shutil.copy(tracer.__file__, log.parent)  # the project that is watched may be CSP
    return [sys.executable, "-I", "-S", str(script), str(log)]


def read(log: Path) -> Trace:
    try:
        entries = set(os.fsdecode(log.read_bytes()).split("\0"))
    except FileNotFoundError:  # the tracer was killed, or the disk is full
        return Trace(set(), is_complete=False, needs_ptrace=False)
    paths = {entry for entry in entries if entry.startswith("/")}
    return Trace(paths, tracer.NOT_FOLLOWED not in entries, tracer.NEEDS_PTRACE in entries)
