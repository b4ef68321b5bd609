"""A sandbox to measure in."""

import functools
import subprocess
import sys
import time
from pathlib import Path

import psutil

from csp.client import http_sync
from csp.storage.locations import csp_command
from tests.support.sandbox import Sandbox


def program(name, *arguments):
    """Return the command line of a program in `programs/`."""
    path = Path(__file__).with_name("programs") / f"{name}.py"
    return [sys.executable, str(path), *map(str, arguments)]


def resident_mib(pid):
    return psutil.Process(pid).memory_info().rss / 2**20


class Stage(Sandbox):
    @functools.cached_property
    def room(self):
        """Found once, since calls are timed."""
        return super().room

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def gateway(self):
        """Start one directly, with no shell script in front of it."""
        process = self.start(*csp_command("gateway"))
        assert "listening" in process.stdout.readline()
        return process

    def time(self, command, prints="", stdin="", env=None):
        """Run a command, and return its milliseconds."""
        options = {"env": self.env | (env or {}), "cwd": self.work, "input": stdin, "text": True}
        started = time.perf_counter()
        # No timeout: with one, subprocess polls for the exit, and its pauses would be timed too.
        done = subprocess.run(command, capture_output=True, check=False, **options)
        elapsed = 1000 * (time.perf_counter() - started)
        assert done.returncode == 0, done
        assert prints in done.stdout, done
        return elapsed

    def call(self, method, **params):
        return http_sync.call_once(self.room, method, params, token=self.owner_token)

    @property
    def url(self):
        return self.room.url()

    @property
    def owner_token(self):
        return (self.room.tokens / "human").read_text()
