"""Take back a change, and keep all that was written since. It changes every file, or none."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from csp.checkpoints.store import LINK_MODE, Change, Store, Version
from csp.git.runner import Git
from csp.protocol.errors import Refused

_EXECUTABLE_MODE = "100755"


class Clash(Exception):
    """Later work is in the way."""

    def __init__(self, paths: list[str]) -> None:
        self.paths = paths


def plan(store: Store, root: Path, changes: Mapping[str, Change]) -> dict[str, Change]:
    """Return the edits that take the changes back, from the files as they are now."""
    present = store.save(root, changes)
    edits = {}
    clashes = []
    for path, change in changes.items():
        try:
            wanted = _without(store, change, present.get(path))
        except Clash:
            clashes.append(path)
            continue
        if wanted != present.get(path):
            edits[path] = Change(present.get(path), wanted)
    deleted = {root / path for path, edit in edits.items() if edit.after is None}
    added = (path for path, edit in edits.items() if edit.before is None)
    clashes += (path for path in added if _is_in_the_way(root, root / path, deleted))
    if clashes:
        raise Clash(sorted(clashes))
    return edits


def apply(store: Store, root: Path, edits: Mapping[str, Change]) -> None:
    """Make the planned edits. If one fails, those before it are reversed."""
    contents = {
        version: store.read(version) for edit in edits.values() for version in edit if version
    }
    present = store.save(root, edits)
    saved_meanwhile = [path for path, edit in edits.items() if present.get(path) != edit.before]
    if saved_meanwhile:
        raise Clash(saved_meanwhile)
    deletions_first = sorted(edits, key=lambda path: edits[path].after is not None)
    done: list[str] = []
    try:
        for path in deletions_first:
            _set(root, path, edits[path].after, contents)
            done.append(path)
    except OSError as error:
        for earlier in reversed(done):
            _set(root, earlier, edits[earlier].before, contents)
        raise Refused(f"Cannot write {path}: {error.strerror}. Nothing was undone.") from None


def _without(store: Store, change: Change, present: Version | None) -> Version | None:
    """Return the present version without the change, or raise Clash."""
    before, after = change
    if present in (before, after):
        return before
    if not (before and after and present and present.is_kept):
        raise Clash([])
    if LINK_MODE in (before.mode, after.mode, present.mode):
        raise Clash([])
    mode = before.mode if present.mode == after.mode else present.mode
    if before.hash == after.hash:
        return Version(mode, present.hash)
    if present.hash == after.hash:
        return Version(mode, before.hash)
    with tempfile.TemporaryDirectory(prefix="csp-merge-") as folder:
        for name, version in {"present": present, "after": after, "before": before}.items():
            Path(folder, name).write_bytes(store.read(version))
        if Git(folder).ask("merge-file", "present", "after", "before") is None:
            raise Clash([])
        return store.save_bytes(Path(folder, "present").read_bytes(), mode)


def _is_in_the_way(root: Path, file: Path, deleted: set[Path]) -> bool:
    """Whether a file that is to stay has the place of this file's folder, or lies below it."""
    for folder in (parent for parent in file.parents if root in parent.parents):
        if folder.is_symlink() or folder.is_file():
            return folder not in deleted
    below = (path for path in file.rglob("*") if path.is_symlink() or not path.is_dir())
    return not deleted.issuperset(below)


def _set(root: Path, path: str, version: Version | None, contents: Mapping[Version, bytes]) -> None:
    file = root / path
    if version is None:
        file.unlink()
        for folder in (parent for parent in file.parents if root in parent.parents):
            with contextlib.suppress(OSError):  # it has other files
                folder.rmdir()
        return
    if file.is_dir() and not file.is_symlink():  # by the plan, it has only empty folders
        for empty, _, _ in os.walk(file, topdown=False):
            os.rmdir(empty)
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".csp-undo-", dir=file.parent) as scratch:
        new = Path(scratch, "file")
        if version.mode == LINK_MODE:
            new.symlink_to(os.fsdecode(contents[version]))
        else:
            new.write_bytes(contents[version])
            _give_permissions(new, file, version.mode == _EXECUTABLE_MODE)
        new.replace(file)


def _give_permissions(new: Path, old: Path, is_executable: bool) -> None:
    """git knows only whether a file is executable, so the rest stays as it is."""
    if old.is_file() and not old.is_symlink():
        shutil.copymode(old, new)
    mode = new.stat().st_mode
    if is_executable != bool(mode & 0o100):
        new.chmod(mode | (mode & 0o444) >> 2 if is_executable else mode & ~0o111)
