"""What the keeper does on the side: watch for hangs, label the panes, run the bot, and tidy up."""

import asyncio
import contextlib
import logging
import os
import select
import subprocess
import threading
import time
from collections.abc import Callable, Iterator

from csp.launcher import borders, hangs
from csp.launcher.tmux import Session
from csp.launcher.tmux_health import TmuxHangs
from csp.storage import files, logs
from csp.storage.home import RoomHome
from csp.storage.locations import csp_command
from csp.system import liveness, processes
from csp.system.backoff import backoff

_BELL = "keeper.bell"  # a FIFO, so that waiting to be asked costs nothing
_HEALTHY_SECONDS = 60

log = logging.getLogger(__name__)


@contextlib.contextmanager
def doing(room: RoomHome, gateway_pid: Callable[[], int | None]) -> Iterator[None]:
    logs.log_to_file(room, "keeper")
    threading.Thread(target=hangs.watch, args=(room, gateway_pid), daemon=True).start()
    session = None
    with contextlib.suppress(TmuxHangs):
        session = Session.find(room)
    for chore in (_paint, _close_when_abandoned):
        threading.Thread(target=chore, args=(room,), daemon=True).start()
    bot = _Bot(room)
    threading.Thread(target=bot.keep, daemon=True).start()
    try:
        with liveness.SignOfLife(room, liveness.KEEPER):
            yield
    finally:
        bot.stop()
        with contextlib.suppress(TmuxHangs):
            # A session that is gone has hung up on all but the panes that were moved out of it.
            if session and not Session.find(room):
                processes.end_trees(pane.pid for pane in session.panes())


def ask_for_the_bot(room: RoomHome) -> bool:
    """Have the keeper start the Telegram bot now. Return False if no keeper listens."""
    try:
        with open(os.open(room.path / _BELL, os.O_WRONLY | os.O_NONBLOCK), "wb") as bell:
            bell.write(b".")
    except OSError:
        return False
    return True


class _Bot:
    """Runs if the room has one, and again whenever it fails or is asked for."""

    def __init__(self, room: RoomHome) -> None:
        self._room = room
        self._process: subprocess.Popen[bytes] | None = None
        self._starting = threading.Lock()

    def keep(self) -> None:
        try:
            with contextlib.suppress(FileExistsError):
                os.mkfifo(self._room.path / _BELL, 0o600)
            bell = os.open(self._room.path / _BELL, os.O_RDWR)  # as a writer too, it never ends
            pauses = backoff(0.5, 300)
            while True:
                started = time.monotonic()
                has_failed = self._room.bot_settings.exists() and self._run() != 0
                if not has_failed or time.monotonic() - started > _HEALTHY_SECONDS:
                    pauses = backoff(0.5, 300)
                if select.select([bell], [], [], next(pauses) if has_failed else None)[0]:
                    os.read(bell, 4096)
        except OSError:  # the gateway must outlive it
            log.exception("cannot keep the bot")

    def stop(self) -> None:
        self._starting.acquire()  # for good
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
        if complaint := self._process.communicate()[1].decode(errors="replace"):
            log.warning("the bot ended: %s", complaint)
        return self._process.returncode


def _paint(room: RoomHome) -> None:
    try:
        asyncio.run(borders.keep_current(room))
    except Exception:  # labels are a nicety, and the gateway must outlive them
        log.exception("cannot label the panes")


def _close_when_abandoned(room: RoomHome) -> None:
    if room.owner_lock.exists():
        with files.lock(room.owner_lock):
            down = csp_command("down", "--room", room.name)
            subprocess.run(down, capture_output=True, start_new_session=True, check=False)
