"""Find the changes of a stash entry in a worker's files, and take them out again."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from csp.git import stashes
from csp.git.runner import Git
from csp.git.stashes import StashEntry

_CONFLICT = b">>>>>>> Stashed changes"


class Version(NamedTuple):
    mode: str
    blob: str


class AppliedFile(NamedTuple):
    """A file that an entry changes. A version is None where the file is missing."""

    name: str
    base: Version | None  # before it was stashed
    stashed: Version | None
    start: Version | None  # when the worker's turn began
    now: Version | None
    share: float  # how much of the entry's change has appeared since, from 0 to 1


def files_of(git: Git, entry: StashEntry, start: str, now: str) -> list[AppliedFile]:
    """Compare two trees. Leave out each file that had the entry's change from the start."""
    since = _changes(git, start, now)
    stashed = _changes(git, entry.parents[0], stashes.tree_on_disk(git, entry))
    if since.keys().isdisjoint(stashed):
        return []
    found = []
    lacking = _changes(git, start, stashes.tree_on_disk(git, entry))
    for name in sorted(stashed.keys() & lacking.keys()):
        at_first = lacking[name][0]
        versions = (*stashed[name], *since.get(name, (at_first, at_first)))
        found.append(AppliedFile(name, *versions, _share(git, *versions) if name in since else 0))
    return found


def without_the_entry(git: Git, file: AppliedFile) -> tuple[Version | None, bool]:
    """Return the file with only the worker's own edits, and whether those could be kept apart."""
    applied = _merged(git, file.base, file.start, file.stashed)
    own = applied and _merged(git, applied[0], file.now, file.start)
    return (own[0], True) if own else (file.start, False)


def write(git: Git, name: str, version: Version | None) -> None:
    """Set a file in the worktree and in its index, which also ends a conflict."""
    git("update-index", "--force-remove", "--", name)
    if version:
        git("update-index", "--add", "--replace", "--cacheinfo", *version, name)
        git("checkout-index", "--force", "--", name)
    elif not Path(git.folder, name).is_dir():
        Path(git.folder, name).unlink(missing_ok=True)


def _changes(git: Git, old: str, new: str) -> dict[str, tuple[Version | None, Version | None]]:
    fields = git.names("diff-tree", "-r", "--no-renames", "--ignore-submodules", old, new)
    changes = {}
    for facts, name in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, _ = facts.removeprefix(":").split()
        changes[name] = _version(old_mode, old_blob), _version(new_mode, new_blob)
    return changes


def _version(mode: str, blob: str) -> Version | None:
    return Version(mode, blob) if int(mode) else None


def _share(git: Git, *versions: Version | None) -> float:
    if versions[1] == versions[3]:
        return 1
    base, stashed, start, now = (_lines(git, version) for version in versions)
    if _CONFLICT in now - start:
        return 1
    added, removed = stashed - base - start, (base & start) - stashed
    # Whoever rewrites a line removes the old one, so only the new lines tell whose change it is.
    if added:
        return len(added & now) / len(added)
    return len(removed - now) / len(removed) if removed else 0


def _lines(git: Git, version: Version | None) -> set[bytes]:
    text = git.raw("cat-file", "blob", version.blob) if version else b""
    return {line.strip() for line in text.split(b"\n")} - {b""}


def _merged(
    git: Git, base: Version | None, ours: Version | None, theirs: Version | None
) -> tuple[Version | None] | None:
    """Return None for a conflict. A tuple with None in it is a file that the merge deletes."""
    if base in (ours, theirs) or ours == theirs:
        return (theirs if base == ours else ours,)
    if not (base and ours and theirs):
        return None
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, name) for name in ("ours", "base", "theirs")]
        for path, version in zip(paths, (ours, base, theirs), strict=True):
            path.write_bytes(git.raw("cat-file", "blob", version.blob))
        if git.ask("merge-file", "--quiet", *map(str, paths)) is None:
            return None
        blob = git("hash-object", "-w", "--no-filters", str(paths[0]))
    return (Version(theirs.mode if base.mode == ours.mode else ours.mode, blob),)
