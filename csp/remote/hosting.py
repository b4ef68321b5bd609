"""The far end of an SSH seat. Its sidecar runs in a tmux server that outlives a connection.

`start` stores the token and what to run. `attach` is called for each connection: it points the room
at the tunnel, and shows the seat, which it starts the first time. `stop` ends the seat.

With a bare `ssh -t`, a broken connection would end the CLI.
"""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import termios
import threading
import time
from pathlib import Path

from csp.client.address import UNIX
from csp.protocol.errors import CspError
from csp.protocol.names import seat_id
from csp.protocol.text import plain
from csp.remote.ssh_protocol import SSH_FAILED, Start, Started, folder_of
from csp.storage import files, locations
from csp.storage.home import Membership, RoomHome
from csp.storage.locations import csp_command
from csp.system import processes, watchdog

_KILLED = 128 + signal.SIGKILL  # as after a reboot. The pane takes it for a crash, and revives it
# Every key is for the seat's program, and the user's own tmux settings have no say here.
_TMUX_SETTINGS = """\
set -g status off
set -g prefix None
set -s escape-time 10
set -s extended-keys on
set -s focus-events on
set -s set-clipboard on
set -g mouse on
"""


def start(session_id: str, request: Start) -> Started:
    room = RoomHome.find(request.room)
    plan = request.plan
    folder = folder_of(session_id)
    os.chdir(plan.folder)
    earlier = room.membership()
    if earlier and earlier.url.startswith(UNIX):  # its pane was closed while the link was broken
        _end(Path(earlier.url.removeprefix(UNIX)).parent)
    locations.make_sockets_folder()
    folder.mkdir(mode=0o700)
    membership = Membership(
        f"{UNIX}{folder}/none", seat_id(plan.name), request.role, pane=request.pane
    )
    room.become_member(membership, request.token)
    flags = ("--room", room.name, "--name", plan.name, "--profile", plan.profile, *request.flags)
    wrap = csp_command("wrap", "--seated", "--tidy", *flags, "--", *plan.command)
    kept = _files_of(folder)
    script = [
        "trap : INT",
        f"cd {shlex.quote(plan.folder)} && {shlex.join(wrap)}",
        f"echo $? > {shlex.quote(str(kept / 'status'))}",
        f"tmux capture-pane -p -S -5 > {shlex.quote(str(kept / 'screen'))}",
    ]
    files.write_private(kept / "room", room.name)
    files.write_private(kept / "tmux.conf", _TMUX_SETTINGS)
    files.write_private(kept / "run", "\n".join(script) + "\n")
    return Started(sockets=str(folder))


def attach(session_id: str, tunnel: str) -> int:
    """Return the program's exit status, or SSH_FAILED if it still runs."""
    room = _room_of(folder := folder_of(session_id))
    if not (room and _is_ours(folder) and (membership := room.membership())):
        _end(folder)
        return _KILLED
    if not (folder / tunnel).is_socket():
        _end(folder)
        raise CspError(
            "This machine's sshd made no tunnel. It must allow AllowStreamLocalForwarding and "
            "AllowTcpForwarding, and the key must not be restricted."
        )
    Path(membership.url.removeprefix(UNIX)).unlink(missing_ok=True)
    membership = membership._replace(url=f"{UNIX}{folder / tunnel}")
    room.become_member(membership)
    with contextlib.suppress(termios.error):  # keys typed blind might answer a dialog
        termios.tcflush(0, termios.TCIFLUSH)
    threading.Thread(target=_end_on_a_hang, args=(room,), daemon=True).start()
    if not (folder / "tmux").exists():
        _begin(folder)
    elif _seat_pids(folder):
        _tmux(folder, "attach-session", "-d", is_shown=True)
    return SSH_FAILED if _is_running(folder) else _report_exit(folder)


def stop(session_id: str) -> None:
    _end(folder_of(session_id))


def _end_on_a_hang(room: RoomHome) -> None:
    """End a sidecar that hangs. The seat's pane takes that for a crash, and starts it again."""
    watch = watchdog.Watchdog(room)
    while True:
        time.sleep(watchdog.CHECK_SECONDS)
        watch.check()


def _begin(folder: Path) -> None:
    shown = _tmux(folder, "new-session", "/bin/sh", str(_files_of(folder) / "run"), is_shown=True)
    if shown.stderr and not (_seat_pids(folder) or (_files_of(folder) / "status").exists()):
        _end(folder)
        raise CspError(f"tmux cannot show the seat: {shown.stderr.strip()}")


def _is_running(folder: Path) -> bool:
    return not (_files_of(folder) / "status").exists() and bool(_seat_pids(folder))


def _report_exit(folder: Path) -> int:
    """Print the program's last screen, which may say why it ended, and return its status."""
    kept = _files_of(folder)
    status, screen = (files.read_if_present(kept / name) or "" for name in ("status", "screen"))
    print("\x1b[H\x1b[2J" + plain(screen).strip("\n"), flush=True)
    _end(folder)
    return min(int(status), SSH_FAILED - 1) if status else _KILLED


def _end(folder: Path) -> None:
    if _is_ours(folder):
        processes.end_trees(_seat_pids(folder))
        shutil.rmtree(folder, ignore_errors=True)
    if room := _room_of(folder):
        membership = room.membership()
        if membership and membership.url.startswith(f"{UNIX}{folder}/"):  # else a newer session's
            shutil.rmtree(room.tokens, ignore_errors=True)
        shutil.rmtree(_files_of(folder), ignore_errors=True)


def _files_of(folder: Path) -> Path:
    """Return the folder of a session's plain files. Beside its sockets, they would be deleted."""
    return locations.state_folder() / "hosted" / folder.name


def _is_ours(folder: Path) -> bool:
    """Whether this user owns the folder. After a reboot, anyone could have made one of its name."""
    try:
        parent_is_safe = folder.parent.lstat().st_uid in (0, os.getuid())
        return parent_is_safe and folder.lstat().st_uid == os.getuid()
    except OSError:
        return False


def _room_of(folder: Path) -> RoomHome | None:
    name = files.read_if_present(_files_of(folder) / "room")
    return RoomHome.find(name) if name else None


def _seat_pids(folder: Path) -> list[int]:
    return [int(pid) for pid in _tmux(folder, "list-panes", "-aF#{pane_pid}").stdout.split()]


def _tmux(folder: Path, *words: str, is_shown: bool = False) -> "subprocess.CompletedProcess[str]":
    server = ("-S", str(folder / "tmux"), "-f", str(_files_of(folder) / "tmux.conf"))
    return subprocess.run(
        ["tmux", "-u", "-T", "RGB,extkeys,focus", *server, *words],
        stdout=None if is_shown else subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        check=False,
    )
