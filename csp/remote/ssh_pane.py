"""The pane of a seat on another machine: start it there, show it, and mend the link to it."""

import contextlib
import hashlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from pathlib import Path

from csp.config.csp_toml import Config
from csp.protocol.errors import Unreachable
from csp.remote import tunnel
from csp.remote.ssh import Ssh, last_words
from csp.remote.ssh_protocol import LINK_IS_LOST, RemotePlan, Start, Started
from csp.seat.backend import Launch
from csp.seat.enrollment import Enrollment
from csp.seat.scratch import scratch_folder, socket_path
from csp.sidecar.terminal import user_terminal
from csp.storage import files, locations
from csp.storage.home import RoomHome
from csp.system.backoff import backoff

_ENDINGS = (signal.SIGHUP, signal.SIGTERM, signal.SIGINT)
_FAREWELL_SECONDS = 4.0  # `csp remove` and `csp down` give a pane 5
# Run the command until ssh gets through, for about a day. A login that is turned down is not
# tried again, since hosts ban an address for that.
_UNTIL_IT_GETS_THROUGH = f"""
pause=1; tries=0
while [ $((tries += 1)) -le 1440 ]; do
    complaint=$("$@" 2>&1)
    [ $? = {LINK_IS_LOST} ] || exit
    case $complaint in *"Permission denied"* | *"Host key verification"*) exit ;; esac
    sleep $((pause = pause < 30 ? pause * 2 : 60))
done
"""
_PLAIN_SCREEN = "\x1b[?1000;1002;1003;1004;1006;2004;1049l\x1b[?25h\x1b[>4m\x1b[r\x1b[0m"
_BLANK = "\x1b[H\x1b[2J"


def run(room: RoomHome, config: Config, launch: Launch, host: str, folder: str) -> int:
    """Return the exit status of the seat's program."""
    tether = _Tether(Ssh(host, config.timeouts.heartbeat), config.timeouts.heartbeat)
    for number in _ENDINGS:
        signal.signal(number, _leave)
    with (
        scratch_folder() as scratch,
        tunnel.to_the_gateway(room, gateway := socket_path(scratch, "gateway")),
    ):
        enrollment = Enrollment(room, launch, scratch, via="ssh")
        token, name = enrollment.token(), enrollment.name
        order = Start(
            plan=RemotePlan(
                name=name, profile=launch.profile.name, command=launch.command, folder=folder
            ),
            room=_name_there(room, name),
            role=launch.role,
            token=token,
            pane=os.environ.get("TMUX_PANE"),
            flags=[f"--{flag}" for flag in ("resume", "revived") if getattr(launch, flag)],
        )
        with tether.stay(order):
            return tether.follow(gateway)


class _Tether:
    def __init__(self, ssh: Ssh, longest_pause: float) -> None:
        self._ssh, self._longest_pause = ssh, longest_pause
        self._stay = os.urandom(8).hex()
        self._sockets = ""  # their folder on the other machine
        self._link: subprocess.Popen[bytes] | None = None
        self._settings = user_terminal.settings()

    @contextlib.contextmanager
    def stay(self, order: Start) -> Iterator[None]:
        try:
            self._prepare(order)
            yield
        except BaseException:  # a signal, or a pane that is gone
            self._stop()
            raise

    def follow(self, gateway: Path) -> int:
        """Each link has a socket of its own: sshd may take hours to let go of a dead one's."""
        pauses = backoff(0.5, self._longest_pause)
        while True:
            started, name = time.monotonic(), os.urandom(4).hex()
            forward = f"{self._sockets}/{name}:{gateway}"
            flags = ["-tt", "-oLogLevel=ERROR", "-R", forward]
            with tempfile.TemporaryFile() as complaints:  # never onto the seat's screen
                command = self._ssh.command(flags, "attach", self._stay, name)
                self._link = subprocess.Popen(command, stderr=complaints)
                if 0 <= (status := self._link.wait()) != LINK_IS_LOST:
                    return status
                complaints.seek(0)
                cause = last_words(complaints.read())
            if time.monotonic() - started > 2 * self._longest_pause:  # it had worked
                pauses = backoff(0.5, self._longest_pause)
            news = f"The link to {self._ssh.host} is broken. The seat works on, and its mail waits."
            self._wait(f"{news}\n{cause}".strip(), next(pauses))

    def _prepare(self, order: Start) -> None:
        print(f"Starting on {self._ssh.host}…", flush=True)
        for pause in backoff(0.5, self._longest_pause):
            try:
                self._sockets = self._ssh.ask(Started, order, "start", self._stay).sockets
                return
            except Unreachable as error:
                self._wait(str(error), pause)

    def _wait(self, why: str, seconds: float) -> None:
        self._restore_terminal()
        print(f"{_PLAIN_SCREEN}{_BLANK}{why}\nTrying again. Ctrl-C gives up.", flush=True)
        time.sleep(seconds)

    def _restore_terminal(self) -> None:
        if self._settings:
            with contextlib.suppress(termios.error):
                termios.tcsetattr(user_terminal.STDIN, termios.TCSAFLUSH, self._settings)

    def _stop(self) -> None:
        """The link stays up meanwhile, for the sidecar's last words."""
        quiet, flags = subprocess.DEVNULL, ["-T", "-oBatchMode=yes", "-oClearAllForwardings=yes"]
        command = self._ssh.command(flags, "stop", self._stay)
        if self._link:  # so the seat was started, and would work on unseen
            command = ["/bin/sh", "-c", _UNTIL_IT_GETS_THROUGH, "csp-stop-seat", *command]
        stop = subprocess.Popen(
            command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        )
        with contextlib.suppress(subprocess.TimeoutExpired):  # it goes on without us
            stop.wait(_FAREWELL_SECONDS)
        if self._link:
            self._link.kill()
            self._link.wait()
        self._restore_terminal()


def _leave(received: int, _: object) -> None:
    for number in _ENDINGS:  # a second signal must not cut the farewell short
        signal.signal(number, signal.SIG_IGN)
    sys.exit(128 + received)


def _name_there(room: RoomHome, seat: str) -> str:
    """The same at each start, so that a conversation can be resumed."""
    origin = os.fsencode(f"{_machine_name()}:{room.path}")
    return f"{room.name[:22]}-{seat}-{hashlib.sha256(origin).hexdigest()[:8]}"


def _machine_name() -> str:
    """Return the host name that this machine first had. A Mac's changes with the network."""
    path = locations.state_folder() / "machine-name"
    with files.lock(path.with_suffix(".lock")):
        if not (name := files.read_if_present(path)):
            files.write_private(path, name := socket.gethostname())
    return name
