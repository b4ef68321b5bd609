"""A private folder for the files that a seat needs while it runs, such as its token.

It is in the state folder, since no temporary folder lasts as long as a seat may. macOS deletes
files there after three days without use, systemd after ten, and XDG_RUNTIME_DIR ends with a login.
"""

import contextlib
import os
import shutil
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path

from csp.storage import files, locations

_MAX_FOLDER_BYTES = 84  # a socket's whole path must fit in 104 bytes on macOS
_LOCK = "lock"
_SOCKETS = "sockets"  # a link to where the sockets are, if that is elsewhere


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    parent = locations.state_folder() / "running"
    with files.lock(parent / _LOCK):
        _remove_abandoned(parent)
        folder = Path(tempfile.mkdtemp(prefix="", dir=parent))
        in_use = files.lock(folder / _LOCK)
    with in_use:
        try:
            yield folder
        finally:
            _remove(folder)


def socket_path(folder: Path, name: str) -> Path:
    """Return where to bind a socket that ends with this scratch folder.

    If the folder cannot hold one, that is below `/tmp`, whose cleaners spare sockets.
    """
    if not ((folder / _SOCKETS).is_symlink() or _can_hold_a_socket(folder)):
        elsewhere = tempfile.mkdtemp(prefix="", dir=locations.make_sockets_folder())
        (folder / _SOCKETS).symlink_to(elsewhere)
    return socket_folder(folder) / name


def socket_folder(folder: Path) -> Path:
    link = folder / _SOCKETS
    return link.readlink() if link.is_symlink() else folder


def _can_hold_a_socket(folder: Path) -> bool:
    """Try to bind one, since some shared file systems have no sockets."""
    if len(os.fsencode(folder)) > _MAX_FOLDER_BYTES:
        return False
    try:
        with socket.socket(socket.AF_UNIX) as trial:
            trial.bind(str(folder / "trial"))
    except OSError:
        return False
    (folder / "trial").unlink()
    return True


def _remove_abandoned(parent: Path) -> None:
    """Remove what killed processes have left, unless a reply may still be recovered from it."""
    with contextlib.suppress(OSError):  # the next start tries again
        folders = (path for path in parent.iterdir() if path.is_dir())
        if abandoned := [path for path in folders if not files.is_locked(path / _LOCK)]:
            stored = locations.state_folder().glob("rooms/*/replies/*/*.json")
            open_turns = "".join(files.read_if_present(path) or "" for path in stored)
            for folder in abandoned:
                if f"/{parent.name}/{folder.name}" not in open_turns:
                    _remove(folder)


def _remove(folder: Path) -> None:
    for path in dict.fromkeys([socket_folder(folder), folder]):
        with contextlib.suppress(OSError):
            if path.lstat().st_uid == os.getuid():  # after a reboot, anyone could have made it
                shutil.rmtree(path, ignore_errors=True)
