"""The pane of a seat on another machine: start it there, show it, and reconnect to it."""

import contextlib
import hashlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import termios
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from csp.client.address import Address
from csp.config.csp_toml import Config
from csp.protocol.errors import Unreachable
from csp.remote.ssh import Ssh, last_output
from csp.remote.ssh_protocol import SSH_FAILED, RemotePlan, Start, Started
from csp.seat.backend import Launch
from csp.seat.enrollment import Enrollment
from csp.seat.scratch import scratch_folder, socket_path
from csp.sidecar.terminal import user_terminal
from csp.storage import files, locations
from csp.storage.home import RoomHome
from csp.system.backoff import backoff

_STOP_SIGNALS = (signal.SIGHUP, signal.SIGTERM, signal.SIGINT)
_STOP_SECONDS = 4.0  # `csp remove` and `csp down` give a pane 5
# Run the command until ssh gets through, for about a day. A login that is turned down is not
# tried again, since hosts ban an address for that.
_UNTIL_IT_GETS_THROUGH = f"""
pause=1; tries=0
while [ $((tries += 1)) -le 1440 ]; do
    complaint=$("$@" 2>&1)
    [ $? = {SSH_FAILED} ] || exit
    case $complaint in *"Permission denied"* | *"Host key verification"*) exit ;; esac
    sleep $((pause = pause < 30 ? pause * 2 : 60))
done
"""
_PLAIN_SCREEN = "\x1b[?1000;1002;1003;1004;1006;2004;1049l\x1b[?25h\x1b[>4m\x1b[r\x1b[0m"
_BLANK = "\x1b[H\x1b[2J"
_CHUNK = 64 * 1024


def run(room: RoomHome, config: Config, launch: Launch, host: str, folder: str) -> int:
    """Return the exit status of the seat's program."""
    session = _SshSession(Ssh(host, config.timeouts.heartbeat), config.timeouts.heartbeat)
    for number in _STOP_SIGNALS:
        signal.signal(number, _exit_on_signal)
    with (
        scratch_folder() as scratch,
        _tunnel_to_the_gateway(room, gateway := socket_path(scratch, "gateway")),
    ):
        enrollment = Enrollment(room, launch, scratch, via="ssh")
        token = enrollment.token()
        name = enrollment.name
        request = Start(
            plan=RemotePlan(
                name=name, profile=launch.profile.name, command=launch.command, folder=folder
            ),
            room=_name_there(room, name),
            role=launch.role,
            token=token,
            pane=os.environ.get("TMUX_PANE"),
            flags=[f"--{flag}" for flag in ("resume", "revived") if getattr(launch, flag)],
        )
        with session.started(request):
            return session.follow(gateway)


class _SshSession:
    def __init__(self, ssh: Ssh, longest_pause: float) -> None:
        self._ssh = ssh
        self._longest_pause = longest_pause
        self._session_id = os.urandom(8).hex()
        self._sockets = ""  # their folder on the other machine
        self._process: subprocess.Popen[bytes] | None = None
        self._settings = user_terminal.settings()

    @contextlib.contextmanager
    def started(self, request: Start) -> Iterator[None]:
        try:
            self._prepare(request)
            yield
        except BaseException:  # a signal, or a pane that is gone
            self._stop()
            raise

    def follow(self, gateway: Path) -> int:
        """Show the seat until it ends, and reconnect as needed.

        Each connection has a socket of its own, since sshd may take hours to free a dead one's.
        """
        pauses = backoff(0.5, self._longest_pause)
        while True:
            started = time.monotonic()
            name = os.urandom(4).hex()
            forward = f"{self._sockets}/{name}:{gateway}"
            flags = ["-tt", "-oLogLevel=ERROR", "-R", forward]
            with tempfile.TemporaryFile() as stderr:  # never onto the seat's screen
                command = self._ssh.command(flags, "attach", self._session_id, name)
                self._process = subprocess.Popen(command, stderr=stderr)
                if 0 <= (status := self._process.wait()) != SSH_FAILED:
                    return status
                stderr.seek(0)
                cause = last_output(stderr.read())
            if time.monotonic() - started > 2 * self._longest_pause:  # it had worked
                pauses = backoff(0.5, self._longest_pause)
            notice = (
                f"The connection to {self._ssh.host} is lost. "
                "The seat keeps working, and its messages wait."
            )
            self._wait(f"{notice}\n{cause}".strip(), next(pauses))

    def _prepare(self, request: Start) -> None:
        print(f"Starting on {self._ssh.host}…", flush=True)
        for pause in backoff(0.5, self._longest_pause):
            try:
                self._sockets = self._ssh.ask(Started, request, "start", self._session_id).sockets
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
        """Stop the seat. The connection stays up meanwhile, for the sidecar's last calls."""
        quiet = subprocess.DEVNULL
        flags = ["-T", "-oBatchMode=yes", "-oClearAllForwardings=yes"]
        command = self._ssh.command(flags, "stop", self._session_id)
        if self._process:  # so the seat was started, and would work on unseen
            command = ["/bin/sh", "-c", _UNTIL_IT_GETS_THROUGH, "csp-stop-seat", *command]
        stop = subprocess.Popen(
            command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        )
        with contextlib.suppress(subprocess.TimeoutExpired):  # it goes on without us
            stop.wait(_STOP_SECONDS)
        if self._process:
            self._process.kill()
            self._process.wait()
        self._restore_terminal()


def _exit_on_signal(received: int, _: object) -> None:
    for number in _STOP_SIGNALS:  # a second signal must not cut the shutdown short
        signal.signal(number, signal.SIG_IGN)
    sys.exit(128 + received)


def _name_there(room: RoomHome, seat: str) -> str:
    """Return the room's name on the other machine. It is stable, so a conversation can resume."""
    origin = os.fsencode(f"{_machine_name()}:{room.path}")
    return f"{room.name[:22]}-{seat}-{hashlib.sha256(origin).hexdigest()[:8]}"


def _machine_name() -> str:
    """Return the host name that this machine first had. A Mac's changes with the network."""
    path = locations.state_folder() / "machine-name"
    with files.lock(path.with_suffix(".lock")):
        if not (name := files.read_if_present(path)):
            files.write_private(path, name := socket.gethostname())
    return name


@contextlib.contextmanager
def _tunnel_to_the_gateway(room: RoomHome, path: Path) -> Iterator[None]:
    """Serve a Unix socket that leads to the room's gateway.

    ssh could forward to the port itself. But a gateway may come back on another, and while it is
    away anyone may listen on its port, and would be sent the seat's token.
    """
    with socket.create_server(str(path), family=socket.AF_UNIX) as listener:
        threading.Thread(target=_accept, args=(room, listener), daemon=True).start()
        yield


def _accept(room: RoomHome, listener: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while True:
            caller, _ = listener.accept()
            threading.Thread(target=_forward, args=(room, caller), daemon=True).start()


def _forward(room: RoomHome, caller: socket.socket) -> None:
    with caller, contextlib.suppress(OSError):
        if address := Address.of(room):
            with address.connect() as gateway:
                gateway.settimeout(None)
                back = threading.Thread(target=_copy, args=(gateway, caller), daemon=True)
                back.start()
                _copy(caller, gateway)
                back.join()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(_CHUNK):
            sink.sendall(data)
    with contextlib.suppress(OSError):  # which also ends the other direction
        sink.shutdown(socket.SHUT_RDWR)
