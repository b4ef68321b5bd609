"""The room's background window: it keeps the gateway running for as long as the session lasts.

`csp up` waits for the gateway, so this imports next to nothing before it has started one.
"""

import contextlib
import logging
import signal
import subprocess
import sys
import time

from csp.storage import files
from csp.storage.home import RoomHome
from csp.storage.locations import csp_command
from csp.system.backoff import backoff

_HEALTHY_SECONDS = 5.0
_STOP_SECONDS = 10.0
_SIGNAL_SECONDS = 3.0
_STOP_SIGNALS = (signal.SIGHUP, signal.SIGTERM)

log = logging.getLogger(__name__)


def run(room: RoomHome, colours: list[str]) -> None:
    """`colours` are tmux's names for the colours of a warning and of an error."""
    print(f"This window keeps the gateway of room {room.name} running. Logs: {room.logs}")
    signal.signal(signal.SIGINT, lambda *_: print("`csp down` closes the room."))
    for number in _STOP_SIGNALS:
        signal.signal(number, _exit_on_signal)
    with contextlib.ExitStack() as afterwards, files.lock(room.keeper_lock):
        gateway = _Gateway(room)
        pauses = backoff(cap=10)
        try:
            from csp.launcher import background

            afterwards.enter_context(background.running(room, colours, lambda: gateway.pid))
            while True:
                if gateway.await_end():
                    pauses = backoff(cap=10)
                time.sleep(next(pauses))
                gateway = _Gateway(room)
        finally:
            gateway.stop()


def _exit_on_signal(*_: object) -> None:
    for number in _STOP_SIGNALS:  # a second signal must not cut the tidying short
        signal.signal(number, signal.SIG_IGN)
    sys.exit()


class _Gateway:
    def __init__(self, room: RoomHome) -> None:
        self._room = room
        self._started = time.monotonic()
        command = csp_command("gateway", "--room", room.name, "--standby")
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)

    @property
    def pid(self) -> int | None:
        """None once it has ended, since another process may then get its number."""
        return self._process.pid if self._process.returncode is None else None

    def await_end(self) -> bool:
        """Return whether the next is likely to work: this one did, or was killed."""
        stderr = self._await_output().decode(errors="replace")
        status = self._process.returncode
        log.warning("the gateway ended with status %s: %s", status, stderr)
        with contextlib.suppress(OSError):  # the pane may be gone, or the disk full
            print(f"The gateway ended with status {status}. Starting it again.\n{stderr}")
            files.write_private(self._room.gateway_errors, stderr)
        return status == -signal.SIGKILL or time.monotonic() - self._started > _HEALTHY_SECONDS

    def _await_output(self) -> bytes:
        """Wait in steps. A signal that another thread takes does not interrupt this one's wait."""
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                return self._process.communicate(timeout=_SIGNAL_SECONDS)[1]

    def stop(self) -> None:
        self._process.terminate()
        self._process.send_signal(signal.SIGCONT)
        try:
            self._process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:  # it hangs, and would keep the next one from starting
            self._process.kill()
