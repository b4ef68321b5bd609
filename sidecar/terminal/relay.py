"""Pass bytes between the user's terminal and the program's PTY, in both directions, unchanged."""

import asyncio
import contextlib
import os
import select
import signal
from collections.abc import Callable
from dataclasses import dataclass

from ptyprocess import PtyProcess

from csp.sidecar.terminal import user_terminal
from csp.sidecar.terminal.child import is_stopped
from csp.sidecar.terminal.user_terminal import STDIN, STDOUT

_CHUNK = 64 * 1024
_MORE_IS_LIKELY = 1000  # after a read of so many bytes
_MAX_UNWRITTEN_INPUT = 4 * 1024 * 1024
_MAX_FINAL_OUTPUT = 1024 * 1024  # a child that the program left behind may never stop
_MOMENT_SECONDS = 0.001
_KILL_SECONDS = 3.0


class _BufferedWriter:
    """Writes without blocking, and keeps what the descriptor cannot take yet."""

    def __init__(self, descriptor: int, on_drained: Callable[[], None]) -> None:
        self.unwritten = bytearray()
        self._descriptor = descriptor
        self._on_drained = on_drained
        self._loop = asyncio.get_running_loop()

    def write(self, data: bytes) -> None:
        if self.unwritten:
            self.unwritten += data
            return
        written = self._attempt(data)
        if written < len(data) and self._has_room_soon():
            written += self._attempt(data[written:])
        if written < len(data):
            self.unwritten += data[written:]
            self._loop.add_writer(self._descriptor, self._resume)

    def _has_room_soon(self) -> bool:
        """A PTY holds little, and is mostly emptied sooner than the loop could be told to wait."""
        return bool(select.select([], [self._descriptor], [], _MOMENT_SECONDS)[1])

    def _resume(self) -> None:
        del self.unwritten[: self._attempt(self.unwritten)]
        if not self.unwritten:
            self._loop.remove_writer(self._descriptor)
            self._on_drained()

    def _attempt(self, data: bytes | bytearray) -> int:
        try:
            return os.write(self._descriptor, data)
        except BlockingIOError:
            return 0
        except OSError:  # the other end is gone, and a signal or an exit will follow
            return len(data)


@dataclass(eq=False)
class Relay:
    _child: PtyProcess
    _on_output: Callable[[bytes], None]
    _on_input: Callable[[bytes], None]
    _on_change: Callable[[], None]  # after a resize, and when the program is stopped or goes on
    _before_ending: Callable[[], None]

    def __post_init__(self) -> None:
        self._pty: int = self._child.fd
        self._loop = asyncio.get_running_loop()
        self._to_user = _BufferedWriter(STDOUT, self._resume_output)
        self._to_child = _BufferedWriter(self._pty, self._resume_input)
        self._user_drained = asyncio.Event()
        self._child_changed = asyncio.Event()
        self._input_open = True
        self._input_ends_line = True

    @property
    def is_behind(self) -> bool:
        """Whether the terminal has yet to get some of the output."""
        return bool(self._to_user.unwritten)

    def type(self, data: bytes) -> None:
        self._to_child.write(data)
        if len(self._to_child.unwritten) > _MAX_UNWRITTEN_INPUT:
            self._loop.remove_reader(STDIN)

    async def run(self) -> int:
        """Relay until the program ends, and return its exit status as a shell would."""
        os.set_blocking(self._pty, False)
        self._loop.add_signal_handler(signal.SIGCHLD, self._child_changed.set)
        self._loop.add_signal_handler(signal.SIGWINCH, self._resize)
        for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2):
            self._loop.add_signal_handler(number, self.send_signal, number)
        for number in (signal.SIGTERM, signal.SIGHUP):
            self._loop.add_signal_handler(number, self._end, number)
        self._resize()
        self._resume_output()
        self._resume_input()
        was_stopped = False
        while self._child.isalive():
            await self._child_changed.wait()
            self._child_changed.clear()
            # The signal also comes for each tmux command, and a look at the screen runs one.
            if is_stopped(self._child) != was_stopped:
                was_stopped = not was_stopped
                self._on_change()
        await self._finish_output()
        status: int | None = self._child.exitstatus
        return 128 + int(self._child.signalstatus) if status is None else status

    def _resume_output(self) -> None:
        self._user_drained.set()
        self._loop.add_reader(self._pty, self._read_output)

    def _resume_input(self) -> None:
        if self._input_open:
            self._loop.add_reader(STDIN, self._read_input)

    def _read_output(self) -> int:
        """Pass on what the program has written, and only then let it be observed."""
        output = b""
        while data := _read(self._pty):
            self._to_user.write(data)
            output += data
            # A PTY gives a few KB at a time, and a turn of the loop for each would slow a flood.
            if len(data) < _MORE_IS_LIKELY or len(output) >= _CHUNK or self.is_behind:
                break
        if output:
            self._on_output(output)
        if data == b"" or self.is_behind:  # a slow terminal slows the program, as it would bare
            self._loop.remove_reader(self._pty)
        return len(output)

    def _read_input(self) -> None:
        data = _read(STDIN)
        if data:
            self._input_ends_line = data.endswith(b"\n")
            self._on_input(data)
        elif data is not None:
            self._input_open = False
            self._loop.remove_reader(STDIN)
            self._before_ending()
            self.type(b"\x04" if self._input_ends_line else b"\x04\x04")

    async def _finish_output(self) -> None:
        self._input_open = False
        self._loop.remove_reader(STDIN)
        remaining = _MAX_FINAL_OUTPUT
        while remaining > 0 and (size := self._read_output()):
            remaining -= size
        while self.is_behind:
            self._user_drained.clear()
            await self._user_drained.wait()
        self._loop.remove_reader(self._pty)
        self._loop.remove_writer(self._pty)

    def _resize(self) -> None:
        with contextlib.suppress(OSError):
            self._child.setwinsize(*user_terminal.size())
        self._on_change()

    def send_signal(self, number: int) -> None:
        if self._child.isalive():
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child.pid, number)

    def _end(self, number: int) -> None:
        self._before_ending()
        self.send_signal(number)
        self._loop.call_later(_KILL_SECONDS, self.send_signal, signal.SIGKILL)


def _read(descriptor: int) -> bytes | None:
    """Return data, None if there is none yet, or nothing at the end."""
    try:
        return os.read(descriptor, _CHUNK)
    except BlockingIOError:
        return None
    except OSError:  # Linux ends a PTY with EIO
        return b""
