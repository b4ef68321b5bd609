"""Read and change the stash list, which all worktrees share with the user.

An entry does not say in which worktree it was made, only on which branch and commit. One that
could be the user's is never taken out of the list.
"""

import contextlib
import re
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from csp.git import repository, salvage_ref, snapshots
from csp.git.runner import Git
from csp.protocol.goals import BRANCH_PREFIX

_STASH = "refs/stash"
_BRANCH = re.compile(r"(?:WIP on|On) (\S+): ")  # `(no branch)` does not match
_OF_A_TASK = re.compile(rf"{BRANCH_PREFIX}g\d+-.+")
_FORMAT = "--format=%H%x00%P%x00%s%x00%gs"
_CHECKOUT = re.compile(r"checkout: moving from (\S+) to (\S+)")
_CONFLICT = b">>>>>>> Stashed changes"


class StashEntry(NamedTuple):
    commit: str
    parents: list[str]  # the commit that it was made on, the index, and any untracked files
    subject: str
    label: str  # what the list shows. Empty for an entry that was never seen there

    @property
    def made_on(self) -> str:
        """Its branch, or without one its commit."""
        branch = _BRANCH.match(self.subject)
        return branch[1] if branch else self.parents[0]


def entries(git: Git) -> list[StashEntry]:
    """Return the newest first."""
    return _entries_in(git.ask("log", "--walk-reflogs", _FORMAT, _STASH, "--") or "")


def made_since(git: Git, moment: float) -> list[StashEntry]:
    """Return also those that have left the list again: their commits are still loose objects."""
    objects = git.shared_file("objects")
    if not (names := "".join(f"{name}\n" for name in _loose_objects(objects, moment))):
        return []
    kinds = git("cat-file", "--batch-check", stdin=names)
    if not (commits := "".join(f"{c}\n" for c in re.findall(r"(?m)^(\w+) commit ", kinds))):
        return []
    found = _entries_in(git("log", "--no-walk", "--merges", _FORMAT, "--stdin", stdin=commits))
    return [
        entry
        for entry in found
        if not entry.subject.endswith(": autostash")  # git keeps those out of the list
        if git("log", "-1", "--format=%s", entry.parents[1], "--").startswith("index on ")
    ]


def put_back(git: Git, removed: list[StashEntry], earlier: list[StashEntry]) -> None:
    """Return entries to their places in the list, which was `earlier` before newer ones came."""
    if not removed:
        return
    listed = entries(git)
    order = [entry.commit for entry in earlier]
    every = {entry.commit: entry for entry in (*listed, *removed)}
    newer = [commit for commit in every if commit not in order]
    if newer:
        newer = git("rev-list", "--no-walk=sorted", *newer).split()
    wanted = [every[commit] for commit in dict.fromkeys([*newer, *order]) if commit in every]
    lowest = max(index for index, entry in enumerate(wanted) if entry not in listed)
    # Git adds only at the top. So what belongs above is added again, and then dropped further down.
    for entry in reversed(wanted[: lowest + 1]):
        label = entry.label or entry.subject
        git(*git.identity(), "stash", "store", "--message", label, entry.commit)
        _drop(git, entry, copies_to_keep=1)


def is_applied(git: Git, entry: StashEntry) -> bool:
    """Whether a checkout of the user's has the entry's changes to tracked files."""
    names = set(git.names("diff-tree", "-r", "--name-only", entry.parents[0], entry.commit))
    return bool(names) and any(
        names.isdisjoint(checkout.names("diff", "--name-only", entry.commit, "--"))
        for checkout in _checkouts(git)[0]
    )


def worker_of(git: Git, entry: StashEntry) -> str:
    """Return the other worker that has made an entry, or nothing if it could be the user's."""
    users, ours = _checkouts(git)
    if any(entry.made_on in _visited(checkout) for checkout in users):
        return ""
    is_of_a_task = bool(_OF_A_TASK.fullmatch(entry.made_on))
    for checkout in ours:
        is_detached = entry.made_on == entry.parents[0]
        is_detached_there = is_detached and entry.made_on in _visited(checkout)
        if is_detached_there or (is_of_a_task and checkout.branch() == entry.made_on):
            return Path(checkout.folder).name
    return entry.made_on if is_of_a_task else ""  # its worker has left that branch


def save(git: Git, entry: StashEntry, goal: str, worker: str) -> None:
    for tree in _trees(git, entry):
        salvage_ref.save_a_stash(git, tree, entry.parents[0], goal, worker)


def tree_on_disk(git: Git, entry: StashEntry) -> str:
    """Return the files as they were on disk, with any untracked ones."""
    if not (untracked := entry.parents[2:]):
        return git.tree_of(entry.commit)
    with snapshots.starting_from(git, None) as snapshot:
        snapshot.add_trees([entry.commit, *untracked])
        return snapshot.tree()


def move_to_salvage(git: Git, earlier: Collection[str], branch: str, goal: str) -> None:
    """Take the worktree's entries that are not among the `earlier`. `branch` was its task's."""
    if not (new := [entry for entry in entries(git) if entry.commit not in earlier]):
        return
    places = own_places(git, branch)
    for entry in reversed(new):
        if len(entry.parents) > 1 and entry.made_on in places:
            save(git, entry, goal, Path(git.folder).name)
            _drop(git, entry)


def own_places(git: Git, branch: str) -> set[str]:
    """Return the branches and commits on which this worktree has been, and none of the user's."""
    users = _checkouts(git)[0]
    places = _visited(git).difference(*map(_visited, users))
    # The user may have looked at the task's branch before, but git kept them off it in this turn.
    is_ours = branch and branch not in map(Git.branch, users)
    return places | {branch} if is_ours else places


def _checkouts(git: Git) -> tuple[list[Git], list[Git]]:
    """Return the user's worktrees, and those of this room."""
    ours = Path(git.folder).resolve().parent
    every = repository.worktrees(git)
    users = [git.at(str(folder)) for folder in every if folder.parent != ours]
    return users, [git.at(str(folder)) for folder in every if folder.parent == ours]


def _entries_in(lines: str) -> list[StashEntry]:
    fields = (line.split("\0") for line in lines.split("\n") if line)
    return [StashEntry(commit, parents.split(), *texts) for commit, parents, *texts in fields]


def _loose_objects(objects: Path, since: float) -> Iterator[str]:
    for path in objects.glob("??/[0-9a-f]*"):
        with contextlib.suppress(FileNotFoundError):
            if path.stat().st_mtime >= since:
                yield path.parent.name + path.name


def _visited(git: Git) -> set[str]:
    log = git.ask("log", "--walk-reflogs", "--format=%H %gs", "HEAD", "--") or ""
    commits = (line.partition(" ")[0] for line in log.split("\n"))
    names = (name for move in _CHECKOUT.findall(log) for name in move)
    return {git.branch(), git.commit_of("HEAD") or "", *commits, *names}


def _trees(git: Git, entry: StashEntry) -> list[str]:
    """Return the files as they were on disk, and as they were staged if that is not the same."""
    base, index, *_ = entry.parents
    staged = set(git.names("diff-tree", "-r", "--name-only", base, index))
    has_more = staged.intersection(git.names("diff-tree", "-r", "--name-only", index, entry.commit))
    on_disk = tree_on_disk(git, entry)
    return [git.tree_of(index), on_disk] if has_more else [on_disk]


def _drop(git: Git, entry: StashEntry, copies_to_keep: int = 0) -> None:
    """Git drops by position. If the user has stashed in that instant, theirs is put back."""
    while True:
        places = [n for n, listed in enumerate(entries(git)) if listed.commit == entry.commit]
        if len(places) <= copies_to_keep:
            return
        said = git("stash", "drop", f"{_STASH}@{{{places[-1]}}}")
        for other in re.findall(r"\b[0-9a-f]{40,}\b", said):
            if other != entry.commit:
                subject = git("log", "-1", "--format=%s", other)
                git(*git.identity(), "stash", "store", "--message", subject, other)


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


def applied_files(git: Git, entry: StashEntry, start: str, now: str) -> list[AppliedFile]:
    """Compare two trees. Leave out each file that had the entry's change from the start."""
    since = _changes(git, start, now)
    stashed = _changes(git, entry.parents[0], tree_on_disk(git, entry))
    if since.keys().isdisjoint(stashed):
        return []
    found = []
    lacking = _changes(git, start, tree_on_disk(git, entry))
    for name in sorted(stashed.keys() & lacking.keys()):
        at_first = lacking[name][0]
        versions = (*stashed[name], *since.get(name, (at_first, at_first)))
        has_the_change = name in since and _has_the_change(git, *versions)
        found.append(AppliedFile(name, *versions, has_the_change))
    return found


def without_the_entry(git: Git, file: AppliedFile) -> tuple[Version | None, bool]:
    """Return the file with only the worker's own edits, and whether those could be kept apart."""
    applied = _merged(git, file.base, file.start, file.stashed)
    own = applied and _merged(git, applied[0], file.now, file.start)
    return (own[0], True) if own else (file.start, False)


def write_version(git: Git, name: str, version: Version | None) -> None:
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
    # Any rewrite of a line removes the old one, so only the new lines tell whose change it is.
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
