"""A write that was reported as done outlasts a power cut."""

import errno
import fcntl
import os
import stat

import pytest

from csp.security import audit
from csp.storage import files

WRITES = [(files.write_private, "a"), (files.write_shared, "a"), (files.append_private, b"a")]


@pytest.fixture(autouse=True)
def plain_fsync(monkeypatch):
    monkeypatch.delattr(fcntl, "F_FULLFSYNC", raising=False)


@pytest.fixture
def synced(monkeypatch):
    """The inode of each file or folder that is synced, in order."""
    inodes = []
    fsync = os.fsync

    def record(descriptor):
        inodes.append(os.fstat(descriptor).st_ino)
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", record)
    return inodes


@pytest.mark.parametrize(("write", "content"), WRITES)
def test_a_new_file_is_synced_and_then_its_folder(tmp_path, synced, write, content):
    write(tmp_path / "file", content)
    assert synced == [(tmp_path / "file").stat().st_ino, tmp_path.stat().st_ino]


def test_a_new_private_folder_is_synced_into_its_parent(tmp_path, synced):
    files.write_private(tmp_path / "new" / "file", "a")
    assert tmp_path.stat().st_ino in synced


def test_each_new_folder_of_a_project_is_synced_into_its_parent(tmp_path, synced):
    files.write_shared(tmp_path / "a/b/file", "a")
    assert synced == [(tmp_path / name).stat().st_ino for name in ("", "a", "a/b/file", "a/b")]


def test_a_kept_mode_is_synced_with_the_file(tmp_path, monkeypatch):
    (path := tmp_path / "file").touch()
    path.chmod(0o777)
    modes = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: modes.append(os.fstat(descriptor).st_mode))
    files.write_shared(path, "a")
    assert stat.S_IMODE(modes[0]) == 0o777


@pytest.mark.parametrize(("write", "content"), WRITES)
def test_a_write_needs_no_leave_to_read(tmp_path, monkeypatch, write, content):
    real_open = os.open

    def open_to_write(path, flags, *rest, **more):  # no mode would stop root
        if flags & os.O_ACCMODE == os.O_RDONLY:
            raise PermissionError(errno.EACCES, "Permission denied")
        return real_open(path, flags, *rest, **more)

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", open_to_write)
        write(tmp_path / "new/file", content)
    assert (tmp_path / "new/file").read_text() == "a"


def refuse_to_sync(monkeypatch, is_refused):
    def fsync(descriptor):
        if is_refused(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)


@pytest.mark.parametrize(("write", "content"), WRITES)
def test_a_file_must_be_synced_though_a_folder_need_not(tmp_path, monkeypatch, write, content):
    refuse_to_sync(monkeypatch, stat.S_ISDIR)
    write(tmp_path / "file", content)
    refuse_to_sync(monkeypatch, stat.S_ISREG)
    with pytest.raises(OSError, match="Invalid argument"):
        write(tmp_path / "file", content)


def test_an_audit_entry_that_cannot_be_synced_is_an_error(monkeypatch):
    refuse_to_sync(monkeypatch, stat.S_ISREG)
    with pytest.raises(OSError, match="Invalid argument"):
        audit.write("allowed", "human", "trust")


@pytest.mark.parametrize(("write", "content"), WRITES)
def test_the_drives_cache_is_flushed_where_fsync_stops_at_it(tmp_path, monkeypatch, write, content):
    asked = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: asked.append(command))
    write(tmp_path / "file", content)
    assert asked == [51, 51]
