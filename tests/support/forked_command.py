"""Run `csp` in a fork of a process that has done nothing but import its modules.

Those imports are most of a command's time. The fork still is a process of its own, with its own
variables, working folder, pipes and exit status. All that it starts is started as usual.
"""

import ctypes
import functools
import multiprocessing
import os
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import forkserver
from pathlib import Path
from unittest import mock

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([__name__, "tests.support.preloaded"])
_CLONE_NEWNET = 0x40000000

network = None  # the file of a network namespace that the forks must join


class Background(_context.Process):
    """A `csp` that keeps running. It has those parts of `subprocess.Popen` that tests use."""

    def poll(self):
        return self.exitcode

    def wait(self):
        self.join()
        return self.exitcode

    def send_signal(self, number):
        os.kill(self.pid, number)


def start(words, env, cwd):
    """Start `csp` with no input. Read its output from `stdout`, and close that at the end."""
    start_the_server()
    (child_in, to_child), (from_out, child_out) = (_context.Pipe(duplex=False) for _ in range(2))
    process = Background(target=_become_csp, args=(words, env, cwd, network, [child_in, child_out]))
    with child_in, to_child, from_out, child_out:
        process.start()
        process.stdout = os.fdopen(os.dup(from_out.fileno()), encoding="utf-8")
    return process


def run(words, env, cwd, stdin, timeout):
    """Do what `subprocess.run` does for `csp` and these words, with text in and out."""
    start_the_server()
    (child_in, to_child), (from_out, child_out), (from_err, child_err) = (
        _context.Pipe(duplex=False) for _ in range(3)
    )
    process = _context.Process(
        target=_become_csp, args=(words, env, cwd, network, [child_in, child_out, child_err])
    )
    with child_in, child_out, child_err:
        process.start()
    threads = ThreadPoolExecutor()
    try:
        threads.submit(_write, to_child, stdin)
        stdout, stderr = threads.submit(_read, from_out), threads.submit(_read, from_err)
        output = stdout.result(timeout), stderr.result(timeout)
        process.join(timeout)
        if process.exitcode is None:
            raise subprocess.TimeoutExpired(["csp", *words], timeout, *output)
        return subprocess.CompletedProcess(["csp", *words], process.exitcode, *output)
    finally:
        if process.is_alive():
            process.kill()
        threads.shutdown(wait=False)


@functools.cache
def start_the_server():
    with mock.patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parents[2])):  # for `tests`
        forkserver.ensure_running()


def _open(descriptor, mode, errors="surrogateescape", **options):
    return open(descriptor, mode, encoding="utf-8", errors=errors, closefd=False, **options)


def _write(pipe, text):
    with pipe, _open(pipe.fileno(), "w") as file:
        file.write(text)


def _read(pipe):
    with pipe, _open(pipe.fileno(), "r") as file:
        return file.read()


def _become_csp(words, env, cwd, network, pipes):
    if network:
        with open(network) as namespace:
            assert ctypes.CDLL(None).setns(namespace.fileno(), _CLONE_NEWNET) == 0
    for descriptor, pipe in enumerate(pipes):
        with pipe:
            os.dup2(pipe.fileno(), descriptor)
    sys.stdin = _open(0, "r", newline="\n")
    sys.stdout = _open(1, "w")
    sys.stderr = _open(2, "w", errors="backslashreplace", buffering=1)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    sys.argv = ["csp", *words]
    runpy.run_module("csp", run_name="__main__")
