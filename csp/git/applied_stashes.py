"""Find the changes of a stash entry in a worker's files, and take them out again."""

import tempfile
from collections import Counter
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
    has_the_change: bool  # some of the entry's has appeared since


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
        found.append(
            AppliedFile(name, *versions, name in since and _has_the_change(git, *versions))
        )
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


def _has_the_change(git: Git, *versions: Version | None) -> bool:
    was, theirs, *ours = versions
    base, stashed, start, now = (_lines(git, version) for version in versions)
    had_all, has_all = (_merged(git, was, each, theirs) == (each,) for each in ours)
    if _CONFLICT in now - start or (has_all and not had_all):
        return True
    # Whoever rewrites a line removes the old one, so only the new lines tell whose change it is.
    if added := stashed - base:
        return bool(added & (now - start))
    return bool((base - stashed) & (start - now))


def _lines(git: Git, version: Version | None) -> Counter[bytes]:
    """Leave out lines such as `}`, which anybody writes."""
    text = git.raw("cat-file", "blob", version.blob) if version else b""
    return Counter(line.strip() for line in text.split(b"\n") if line.strip(b" \t\r()[]{},;"))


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
