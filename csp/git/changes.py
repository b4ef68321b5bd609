"""Read the changes that are up for review. Each changed file is shown, or named as left out."""

import os
from collections.abc import Mapping
from pathlib import Path

from csp.git import repository
from csp.git.listing import is_secret
from csp.git.runner import Git
from csp.parsing import diffs
from csp.parsing.changes import ChangeQuery, LeftOut, Snapshot, Source
from csp.parsing.diffs import FileDiff
from csp.protocol.text import spelled_out

_BYTES_THAT_TELL_A_BINARY = 8000  # as git has it


def read(
    wanted: ChangeQuery, folder: str, seats: Mapping[str, str], rooms_folder: str = ""
) -> Snapshot:
    """Read the changes. `seats` has each seat's folder, and `rooms_folder` is the shared one."""
    git = Git(folder)
    git("rev-parse", "--git-dir")  # outside a repository, `git diff` would compare plain files
    git = git.at(_root(git) or folder)
    named = git.ask("rev-parse", "--revs-only", wanted.commits) if wanted.commits else None
    if named or (wanted.commits and not wanted.is_a_guess):
        sources = _of_a_range(git, wanted, (named or "").split())
    else:
        sources = _of_the_room(git, seats, rooms_folder or folder, wanted.max_chars)
    sources = [source for source in sources if not source.is_empty]
    _leave_out_the_largest(sources, wanted.max_chars)
    return Snapshot(sources=sources)


def _of_a_range(git: Git, wanted: ChangeQuery, revisions: list[str]) -> list[Source]:
    """Return what the commits add. Plain `git diff A..B` would also undo what only A has."""
    compared = [wanted.commits]
    match revisions:
        case [commit] if wanted.commits.endswith("^!"):  # it has no parent
            compared = [_empty_tree(git), commit]
        case [commit]:
            base = git.ask("merge-base", commit, "HEAD") or commit
            return _since(git, base, f"the work since {wanted.commits}", wanted.max_chars)
        case [new, old] if old.startswith("^") and git.commit_of(new):
            compared = [f"{old[1:]}...{new}"]
    patch = spelled_out(repository.patch(git, *compared))
    return [Source.of_patch(f"the range {wanted.commits}", patch, spelled_out(git.folder))]


def _of_the_room(
    git: Git, seats: Mapping[str, str], rooms_folder: str, max_chars: int
) -> list[Source]:
    """Return what is not committed in the checkout, and all that each seat's worktree adds."""
    head = git.commit_of("HEAD") or _empty_tree(git)
    sources = _since(git, head, "the uncommitted work", max_chars)
    users = _users_checkouts(git, rooms_folder)
    heads = [commit for root in users if (commit := git.at(root).commit_of("HEAD"))]
    for root, seat in _worktrees(git, seats).items():
        if root not in users:
            base = git.at(root).ask("merge-base", "HEAD", *heads) or head
            sources += _since(git.at(root), base, f"{seat}'s worktree", max_chars)
    return sources


def _users_checkouts(git: Git, rooms_folder: str) -> set[str]:
    """Return this one, the room's and the main one. A seat that works there does not own it."""
    main = git("worktree", "list", "--porcelain").partition("\n")[0].removeprefix("worktree ")
    others = (_root_in_the_repository(git, folder) for folder in (rooms_folder, main))
    return {git.folder, *filter(None, others)}


def _worktrees(git: Git, seats: Mapping[str, str]) -> dict[str, str]:
    """Return the repository's worktrees in which a seat works, each with such a seat."""
    found: dict[str, str] = {}
    for seat, folder in seats.items():
        if root := _root_in_the_repository(git, folder):
            found.setdefault(root, seat)
    return found


def _root_in_the_repository(git: Git, folder: str) -> str | None:
    is_the_same = repository.common_folder(git.at(folder)) == repository.common_folder(git)
    return _root(git.at(folder)) if is_the_same else None


def _root(git: Git) -> str | None:
    return git.ask("rev-parse", "--show-toplevel")


def _empty_tree(git: Git) -> str:
    return git("hash-object", "-t", "tree", os.devnull)


def _since(git: Git, commit: str, name: str, max_chars: int) -> list[Source]:
    """Return how the files on disk differ from a commit, and what only the index has."""
    folder = spelled_out(git.folder)
    on_disk = spelled_out(repository.patch(git, commit))
    source = Source.of_patch(name, on_disk, folder)
    for path in git.names("ls-files", "--others", "--exclude-standard"):
        found = _new_file(Path(git.folder), path, max_chars)
        if isinstance(found, LeftOut):
            source.left_out.append(found)
        else:
            source.files.append(found)
    staged = _not_in(on_disk, spelled_out(repository.patch(git, commit, is_of_the_index=True)))
    return [source, Source.of_patch(f"the staged version of {name}", staged, folder)]


def _not_in(shown: str, patch: str) -> str:
    """Return the diffs of those files in `patch` that have a change which `shown` lacks."""
    known = {file.path: _changed_lines(file) for file in diffs.files_in(shown)}
    return "".join(
        file.text
        for file in diffs.files_in(patch)
        if file.path not in known or not _changed_lines(file) <= known[file.path]
    )


def _changed_lines(file: FileDiff) -> set[str]:
    return {line for line in file.text.split("\n") if line.startswith(("+", "-", "new mode"))}


def _new_file(root: Path, path: str, max_chars: int) -> FileDiff | LeftOut:
    shown = spelled_out(path).replace("\n", "\\n")
    if path.endswith("/"):
        return LeftOut(path=shown, why="it is a separate git repository")
    if is_secret(path):
        return LeftOut(path=shown, why="it is not tracked, and may contain keys")
    file = root / path
    try:
        is_a_link = file.is_symlink()
        data = os.fsencode(os.readlink(file)) if is_a_link else _start_of(file, max_chars)
    except OSError as error:
        return LeftOut(path=shown, why=f"it cannot be read: {error.strerror}", is_a_gap=True)
    if b"\0" in data[:_BYTES_THAT_TELL_A_BINARY]:
        return LeftOut(path=shown, why="it is binary")
    if len(data) > max_chars:
        return _too_large(shown, max_chars)
    lines = spelled_out(os.fsdecode(data)).removesuffix("\n").split("\n") if data else []
    mode = "120000" if is_a_link else "100755" if os.access(file, os.X_OK) else "100644"
    header = [f"diff --git a/{shown} b/{shown}", f"new file mode {mode}"]
    if lines:
        header += ["--- /dev/null", f"+++ b/{shown}", f"@@ -0,0 +1,{len(lines)} @@"]
    return FileDiff(shown, "\n".join([*header, *(f"+{line}" for line in lines), ""]))


def _start_of(file: Path, limit: int) -> bytes:
    with file.open("rb") as opened:
        return opened.read(limit + 1)


def _leave_out_the_largest(sources: list[Source], max_chars: int) -> None:
    too_large = set(map(id, diffs.beyond(max_chars, (f for s in sources for f in s.files))))
    for source in sources:
        source.left_out.extend(
            _too_large(file.path, max_chars) for file in source.files if id(file) in too_large
        )
        source.files[:] = [file for file in source.files if id(file) not in too_large]


def _too_large(path: str, max_chars: int) -> LeftOut:
    why = f"it does not fit in the limit of {max_chars // 1000:,} kB. Raise that with `--limit`"
    return LeftOut(path=path, why=why, is_a_gap=True)
