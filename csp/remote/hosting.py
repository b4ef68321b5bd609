"""The far end of an SSH seat. Its sidecar runs in a tmux server of its own, which outlives a link.

start    stores the token, and what to run
attach   once for each link: points the room at its tunnel, and shows the seat, starting it at first
stop     ends the seat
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
from csp.remote.ssh_protocol import LINK_IS_LOST, Start, Started, folder_of
from csp.storage import files, locations
from csp.storage.home import Membership, RoomHome
from csp.storage.locations import csp_command
from csp.system import processes, watchdog

_VANISHED = 128 + signal.SIGKILL  # as after a reboot. The pane takes it for a crash, and revives it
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


def start(stay: str, order: Start) -> Started:
    room, plan, folder = RoomHome.find(order.room), order.plan, folder_of(stay)
    os.chdir(plan.folder)
    earlier = room.membership()
    if earlier and earlier.url.startswith(UNIX):  # its pane was closed while the link was broken
        _end(Path(earlier.url.removeprefix(UNIX)).parent)
    locations.make_sockets_folder()
    folder.mkdir(mode=0o700)
    membership = Membership(f"{UNIX}{folder}/none", seat_id(plan.name), order.role, pane=order.pane)
    room.become_member(membership, order.token)
    flags = ("--room", room.name, "--name", plan.name, "--profile", plan.profile, *order.flags)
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


def attach(stay: str, tunnel: str) -> int:
    """Return the program's exit status, or LINK_IS_LOST if it still runs."""
    room = _room_of(folder := folder_of(stay))
    if not (room and _is_ours(folder) and (membership := room.membership())):
        _end(folder)
        return _VANISHED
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
    return LINK_IS_LOST if _is_running(folder) else _conclude(folder)


def stop(stay: str) -> None:
    _end(folder_of(stay))


def _end_on_a_hang(room: RoomHome) -> None:
    """No keeper runs here. The seat's pane takes the sidecar's end for a crash, and revives it."""
    watch = watchdog.Watchdog(room)
    while True:
        time.sleep(watchdog.LOOK_SECONDS)
        watch.look()


def _begin(folder: Path) -> None:
    shown = _tmux(folder, "new-session", "/bin/sh", str(_files_of(folder) / "run"), is_shown=True)
    if shown.stderr and not (_seat_pids(folder) or (_files_of(folder) / "status").exists()):
        _end(folder)
        raise CspError(f"tmux cannot show the seat: {shown.stderr.strip()}")


def _is_running(folder: Path) -> bool:
    return not (_files_of(folder) / "status").exists() and bool(_seat_pids(folder))


def _conclude(folder: Path) -> int:
    """tmux has taken the program's last screen away, which may say why it ended."""
    kept = _files_of(folder)
    status, screen = (files.read_if_present(kept / name) or "" for name in ("status", "screen"))
    print("\x1b[H\x1b[2J" + plain(screen).strip("\n"), flush=True)
    _end(folder)
    return min(int(status), LINK_IS_LOST - 1) if status else _VANISHED


def _end(folder: Path) -> None:
    if _is_ours(folder):
        processes.end_trees(_seat_pids(folder))
        shutil.rmtree(folder, ignore_errors=True)
    if room := _room_of(folder):
        membership = room.membership()
        if membership and membership.url.startswith(f"{UNIX}{folder}/"):  # else a newer stay's
            shutil.rmtree(room.tokens, ignore_errors=True)
        shutil.rmtree(_files_of(folder), ignore_errors=True)


def _files_of(folder: Path) -> Path:
    """Return where a stay's plain files are. Beside its sockets, the system would delete them."""
    return locations.state_folder() / "hosted" / folder.name


def _is_ours(folder: Path) -> bool:
    """After a reboot, anyone could have made a folder of that name."""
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
