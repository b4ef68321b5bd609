"""Find the project that a folder belongs to, by git's own rules.

It reads git's files and does not run git, since every command needs this and git may be missing.
"""

import os
import re
from collections import namedtuple
from collections.abc import Iterator
from pathlib import Path

from csp.protocol.errors import CspError
from csp.storage import locations

_LINK_PREFIX = "gitdir:"
_TRUE = ("", "true", "yes", "on", "1")  # a key with no value is true


class Project(namedtuple("Project", "name folder checkout git_folder")):
    name: str
    folder: Path  # the main checkout, which has the settings, the memory and the modes
    checkout: Path | None  # the one that the search began in. A bare repository's folder has none
    git_folder: Path | None  # shared by all its worktrees. A plain folder has none


def working_folder() -> Path:
    """Return the working folder or, if it has been deleted, the path that the shell has for it."""
    try:
        return Path.cwd()
    except FileNotFoundError:
        return Path("/", os.environ.get("PWD", ""))


def check_working_folder() -> None:
    try:
        os.getcwd()
    except FileNotFoundError:
        folder = working_folder()
        if folder.is_dir():
            cause = f"This terminal is in a folder that was deleted. Run `cd {folder}` again."
        else:
            cause = f"This terminal is in {folder}, which was deleted. Go to the project's folder."
        raise CspError(cause) from None


def project_at(start: Path) -> Project:
    """Return the project that a folder belongs to."""
    start = Path(os.path.realpath(start))
    for folder in _upwards(start):
        if (linked := _read_link(folder / ".git")) is not None:
            git_folder = linked if os.path.isdir(linked) else _moved_with_parent(folder, linked)
            if git_folder is None:  # git stops at a broken link too
                return Project(folder.name, folder, folder, None)
            return _of_repository(git_folder, folder)
        if _is_git_folder(folder / ".git"):
            return _of_repository((folder / ".git").resolve(), folder)
        if _is_git_folder(folder):
            return _of_repository(folder, None)
    return Project(start.name, start, start, None)


def linked_worktrees(git_folder: Path) -> dict[Path, Path]:
    """Map each entry of `git_folder`/worktrees to the folder where git last saw that worktree."""
    return {
        file.parent: Path(os.path.normpath(file.parent / text)).parent
        for file in git_folder.glob("worktrees/*/gitdir")
        if (text := _read(file))
    }


def _of_repository(git_folder: Path, top: Path | None) -> Project:
    """`top` is the folder whose `.git` led to `git_folder`, if the search came that way."""
    shared = (git_folder / _read(git_folder / "commondir")).resolve()
    is_linked = shared != git_folder
    if _core_setting(shared, "bare") in _TRUE:
        main = None
    elif named := _core_setting(shared, "worktree"):  # as in a submodule
        main = (shared / named).resolve()
    elif top and not is_linked:
        main = top
    else:  # a separate git folder does not say where its main checkout is
        main = shared.parent if shared.name == ".git" else None
    checkout = top if is_linked else top and main
    if main:
        return Project(main.name, main, checkout, shared)
    is_inside_the_project = shared.name.startswith(".") or _read_link(shared.parent / ".git")
    container = shared.parent if is_inside_the_project else shared
    folder = _leading_worktree(shared) or container
    return Project(container.name.removesuffix(".git"), folder, checkout, shared)


def _leading_worktree(shared: Path) -> Path | None:
    """Choose a main checkout where git has none: that of the default branch, or else the oldest.

    A worktree that CSP has made is never chosen.
    """
    head = _read(shared / "HEAD")
    ranked = []
    for entry, last_seen in linked_worktrees(shared).items():
        places = (last_seen, shared.parent / last_seen.name)  # the second, if both have moved
        folder = next((place for place in places if _is_worktree(place, entry)), None)
        if folder and not folder.is_relative_to(os.path.realpath(locations.worktrees_folder())):
            is_default = head in (f"ref: refs/heads/{entry.name}", _read(entry / "HEAD"))
            made = _modified(entry / "commondir")
            ranked.append((not is_default, made, folder.resolve()))
    return min(ranked)[-1] if ranked else None


def _is_worktree(folder: Path, entry: Path) -> bool:
    """Whether `folder` is the worktree of this entry, and not of the same entry in a copy."""
    linked = _read_link(folder / ".git")
    if linked is None:
        return False
    if os.path.isdir(linked):
        return linked == entry.resolve()
    return linked.name == entry.name


def _moved_with_parent(worktree: Path, old_entry: Path) -> Path | None:
    """Find the entry of a worktree that was moved together with the repository around it."""
    places = (parent.joinpath(*old_entry.parts[-3:]) for parent in worktree.parents)
    return next(filter(_is_git_folder, places), None)


def _upwards(start: Path) -> Iterator[Path]:
    ceilings = os.environ.get("GIT_CEILING_DIRECTORIES", "").split(os.pathsep)
    barred = {os.path.realpath(path) for path in ceilings if os.path.isabs(path)}
    crosses_mounts = os.environ.get("GIT_DISCOVERY_ACROSS_FILESYSTEM", "0").lower() in _TRUE[1:]
    for folder in (start, *start.parents):
        yield folder
        if str(folder.parent) in barred or (os.path.ismount(folder) and not crosses_mounts):
            return


def _is_git_folder(path: Path) -> bool:
    if not os.path.isfile(path / "HEAD"):
        return False
    shared = path / _read(path / "commondir")
    return os.path.isdir(shared / "objects") and os.path.isdir(shared / "refs")


def _read_link(file: Path) -> Path | None:
    """Return where a `.git` file leads, or None if `file` is no such file."""
    text = _read(file)
    if not text.startswith(_LINK_PREFIX):
        return None
    return Path(os.path.realpath(file.parent / text.removeprefix(_LINK_PREFIX).strip()))


def _core_setting(shared: Path, key: str) -> str | None:
    text = f"{_read(shared / 'config')}\n{_read(shared / 'config.worktree')}"
    core = "\n".join(re.findall(r"(?ims)^\s*\[core\](.*?)(?=^\s*\[|\Z)", text))
    values = re.findall(rf'(?im)^[ \t]*{key}[ \t]*(?:=[ \t]*"?(.*?)"?)?[ \t]*$', core)
    return values[-1] if values else None


def _read(file: Path) -> str:
    """Return "" unless it is a regular file that can be read."""
    try:
        data = file.read_bytes() if file.is_file() else b""
    except OSError:
        return ""
    return os.fsdecode(data).replace("\0", "").strip()


def _modified(file: Path) -> int:
    try:
        return file.stat().st_mtime_ns
    except OSError:
        return 0
