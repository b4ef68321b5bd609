"""The side jobs of the room's supervisor: watch for hangs, label the panes, and run the bot."""

import asyncio
import contextlib
import logging
import os
import select
import subprocess
import threading
import time
from collections.abc import Callable, Iterator

from csp.launcher import borders, tmux_health
from csp.launcher.tmux import Session
from csp.launcher.tmux_health import TmuxHangs
from csp.storage import files, logs
from csp.storage.home import RoomHome
from csp.storage.locations import csp_command
from csp.system import liveness, processes, watchdog
from csp.system.backoff import backoff
from csp.system.liveness import Watched

_WAKEUP_FIFO = "keeper.bell"  # a FIFO, so that waiting to be asked costs nothing
_HEALTHY_SECONDS = 60

log = logging.getLogger(__name__)
_CHECKS_BETWEEN_PROBES = 3
_CHECKS_UNTIL_A_HANG = 4


@contextlib.contextmanager
def running(
    room: RoomHome, colours: list[str], gateway_pid: Callable[[], int | None]
) -> Iterator[None]:
    """Run the side jobs in threads for the length of a `with` block."""
    logs.log_to_file(room, "keeper")
    threading.Thread(target=_watch_for_hangs, args=(room, gateway_pid), daemon=True).start()
    session = None
    with contextlib.suppress(TmuxHangs):
        session = Session.find(room)
    threading.Thread(target=_label_panes, args=(room, colours), daemon=True).start()
    threading.Thread(target=_close_when_abandoned, args=(room,), daemon=True).start()
    bot = _BotSupervisor(room)
    threading.Thread(target=bot.supervise, daemon=True).start()
    try:
        with liveness.SignOfLife(room, liveness.KEEPER):
            yield
    finally:
        bot.stop()
        with contextlib.suppress(TmuxHangs):
            # A session that is gone has hung up on all but the panes that were moved out of it.
            if session and not Session.find(room):
                processes.end_trees(pane.pid for pane in session.panes())


def start_bot(room: RoomHome) -> bool:
    """Have the room's supervisor start the Telegram bot. Return False if none listens."""
    try:
        with open(os.open(room.path / _WAKEUP_FIFO, os.O_WRONLY | os.O_NONBLOCK), "wb") as fifo:
            fifo.write(b".")
    except OSError:
        return False
    return True


class _BotSupervisor:
    """Runs the room's bot, if it has one, and starts it again on a failure or on request."""

    def __init__(self, room: RoomHome) -> None:
        self._room = room
        self._process: subprocess.Popen[bytes] | None = None
        self._starting = threading.Lock()

    def supervise(self) -> None:
        path = self._room.path / _WAKEUP_FIFO
        try:
            with contextlib.suppress(FileExistsError):
                os.mkfifo(path, 0o600)
            fifo = os.open(path, os.O_RDWR)  # as a writer too, it never ends
            pauses = backoff(0.5, 300)
            while True:
                started = time.monotonic()
                has_failed = self._room.bot_settings.exists() and self._run() != 0
                if not has_failed or time.monotonic() - started > _HEALTHY_SECONDS:
                    pauses = backoff(0.5, 300)
                if select.select([fifo], [], [], next(pauses) if has_failed else None)[0]:
                    os.read(fifo, 4096)
        except OSError:  # the gateway must outlive it
            log.exception("cannot keep the bot")

    def stop(self) -> None:
        self._starting.acquire()  # and never release it, so that no new one starts
        if self._process:
            self._process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(3)
            self._process.kill()

    def _run(self) -> int:
        command = csp_command("telegram", "serve", "--room", self._room.name)
        with self._starting:
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
            )
        if stderr := self._process.communicate()[1].decode(errors="replace"):
            log.warning("the bot ended: %s", stderr)
        return self._process.returncode


def _label_panes(room: RoomHome, colours: list[str]) -> None:
    try:
        asyncio.run(borders.keep_current(room, colours))
    except Exception:  # the gateway matters more than the labels
        log.exception("cannot label the panes")


def _close_when_abandoned(room: RoomHome) -> None:
    """Close a temporary room once the process that owns it has ended."""
    if room.owner_lock.exists():
        with files.lock(room.owner_lock):
            down = csp_command("down", "--room", room.name)
            subprocess.run(down, capture_output=True, start_new_session=True, check=False)


def _watch_for_hangs(room: RoomHome, gateway_pid: Callable[[], int | None]) -> None:
    """End the room's processes that hang, and report a tmux that does. It never returns."""
    monitor = watchdog.Watchdog(room)
    tmux = _TmuxWatch(room)
    while True:
        time.sleep(watchdog.CHECK_SECONDS)
        try:
            starting = [Watched(liveness.GATEWAY, pid, sign=0)] if (pid := gateway_pid()) else []
            for name in monitor.check(starting):
                liveness.queue_notice(room, watchdog.notice_of(name))
            tmux.check()
        except OSError:  # such as too many open files, which may pass
            log.exception("cannot look for hangs")


class _TmuxWatch:
    """Reports a tmux server that hangs. It has the user's other sessions, so it gets no signal."""

    def __init__(self, room: RoomHome) -> None:
        self._room = room
        self._socket = tmux_health.socket_of(room) or ""
        self._probe = tmux_health.Probe(self._socket)
        self._checks = 0  # since the probe was sent
        self._hangs = False

    def check(self) -> None:
        self._checks += 1
        if not self._probe.is_answered():
            if self._checks >= _CHECKS_UNTIL_A_HANG and not self._hangs:
                self._hangs = True
                liveness.queue_notice(self._room, str(tmux_health.TmuxHangs(self._probe.pid)))
        elif self._checks >= _CHECKS_BETWEEN_PROBES:
            if self._hangs:
                liveness.queue_notice(self._room, "The tmux server answers again.")
            self._probe = tmux_health.Probe(self._socket)
            self._checks = 0
            self._hangs = False
