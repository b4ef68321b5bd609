"""The keeper's watch for hangs. It restarts the room's own processes, and reports tmux."""

import logging
import time
from collections.abc import Callable

from csp.launcher import tmux_health
from csp.storage.home import RoomHome
from csp.system import liveness, watchdog
from csp.system.liveness import Watched

_LOOKS_BETWEEN_PROBES = 3
_LOOKS_UNTIL_A_HANG = 4

log = logging.getLogger(__name__)


def watch(room: RoomHome, gateway_pid: Callable[[], int | None]) -> None:
    """Run for ever. `gateway_pid` is that of the keeper's own child, if it runs."""
    processes, tmux = watchdog.Watchdog(room), _TmuxWatch(room)
    while True:
        time.sleep(watchdog.LOOK_SECONDS)
        try:
            starting = [Watched(liveness.GATEWAY, pid, sign=0)] if (pid := gateway_pid()) else []
            for name in processes.look(starting):
                liveness.leave_notice(room, watchdog.notice_of(name))
            tmux.look()
        except OSError:  # such as too many open files, which may pass
            log.exception("cannot look for hangs")


class _TmuxWatch:
    """The server is the user's, with their other sessions in it, so it is never signalled."""

    def __init__(self, room: RoomHome) -> None:
        self._room = room
        self._socket = tmux_health.socket_of(room) or ""
        self._probe = tmux_health.Probe(self._socket)
        self._looks = 0  # since the probe was sent
        self._hangs = False

    def look(self) -> None:
        self._looks += 1
        if not self._probe.is_answered():
            if self._looks >= _LOOKS_UNTIL_A_HANG and not self._hangs:
                self._hangs = True
                liveness.leave_notice(self._room, str(tmux_health.TmuxHangs(self._probe.pid)))
        elif self._looks >= _LOOKS_BETWEEN_PROBES:
            if self._hangs:
                liveness.leave_notice(self._room, "The tmux server answers again.")
            self._probe = tmux_health.Probe(self._socket)
            self._looks = 0
            self._hangs = False
