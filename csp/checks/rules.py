"""Decide what a check or a setup can read and change in the sandbox."""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import csp
from csp.checks import home_overlay, setup_inputs, siblings
from csp.checks.layout import Layout
from csp.checks.python import search_path
from csp.checks.sandbox import Access, Kind, Rule
from csp.git import repository
from csp.git.runner import Git
from csp.git.worktree import private_folder_of
from csp.protocol.errors import CspError
from csp.storage import files, locations

# Below the home folder: where a keychain keeps the vault's keys.
_KEYCHAINS = (
    *(".local/share/keyrings", ".local/share/kwalletd", ".local/share/python_keyring"),
    "Library/Keychains",
)
# Below XDG_RUNTIME_DIR: they serve the keychain, or start a program outside the sandbox.
_SESSION_SOCKETS = ("bus", "keyring", "systemd")
# Below the home folder: other programs run what these say, outside the sandbox.
_STARTUP_FILES = """
    .profile .bash_profile .bash_login .bashrc .zshenv .zprofile .zshrc .config/fish .gitconfig
    .config/git .ssh .tmux.conf .config/tmux .config/systemd .config/autostart Library/LaunchAgents
"""
# Where agent CLIs keep their hooks and their tool servers, which they run outside the sandbox too.
_SETTINGS_FILES = (".*/settings*.json", ".*/hooks.json", ".*/config.toml", ".*.json", ".*.conf.yml")
_SHARED_GIT_FOLDERS = ("lfs", "modules")  # too large to copy
_COPIED_GIT_FOLDERS = ("refs", "reftable", "hooks", "info")


def for_a_command(
    kind: Kind,
    layout: Layout,
    worktree: Path,
    environment: Mapping[str, str],
    is_a_setup: bool,
    scratch: Path,
) -> list[Rule]:
    """`scratch` must outlast the command."""
    git, can_mount = Git(str(worktree)), kind == "bubblewrap"
    of_csp = list(_for_csp(layout, worktree, environment))  # it makes CSP's folders in the home
    wanted = list(home_overlay.rules(worktree, layout.checkouts)) if can_mount else []
    if is_a_setup:
        wanted += [*_for_a_setup(layout, worktree, environment, can_mount), *of_csp]
    else:
        wanted += of_csp
        wanted += _for_hiding_the_checkouts(layout, worktree, can_mount)
        wanted += _for_showing_the_branch(layout, worktree) if can_mount else ()
    wanted += _for_its_own_builds(layout, worktree, can_mount)
    if can_mount:  # they lie in a hidden folder
        wanted += (Rule(link, "write", source=link) for link in siblings.links_beside(worktree))
    wanted += _for_a_private_git(git, scratch) if can_mount else _for_reading_git(git)
    return wanted


def _for_csp(layout: Layout, worktree: Path, environment: Mapping[str, str]) -> Iterator[Rule]:
    """Keep CSP's secrets, its code and the ways out of the sandbox from the command."""
    user = Path.home()
    code = Path(csp.__file__).parent
    installed = [Path(sys.prefix), code, *(path for path in code.iterdir() if path.is_symlink())]
    startup = [user / name for name in _STARTUP_FILES.split()]
    settings = [path for pattern in _SETTINGS_FILES for path in user.glob(pattern)]
    # sandbox-exec also keeps one that is missing from being made. For bubblewrap, see home_overlay.
    for rule in (Rule(path.resolve(), "read") for path in [*installed, *startup, *settings]):
        if not any(map(rule.path.is_relative_to, layout.checkouts)):  # which have their own rules
            yield rule
    own = [*_make_own_folders(), worktree.parent]
    yield from _each("hidden", [*own, *(user / name for name in _KEYCHAINS)])
    yield from _each("hidden", _sockets(environment))
    yield from _each("write", [worktree, private_folder_of(worktree) / "environments"])
    yield from _each("read", [worktree / ".git"])  # CSP's own git goes where it says


def _make_own_folders() -> list[Path]:
    """Only a folder that exists can be hidden. CSP may begin to use one while a check runs."""
    folders = [locations.state_folder(), locations.config_folder(), locations.index_folder()]
    for folder in folders:
        with contextlib.suppress(OSError):  # then the check cannot make it either
            files.private_folder(folder)
    with contextlib.suppress(OSError, CspError):  # then no seat uses it
        folders.append(locations.make_sockets_folder())
    return folders


def _for_a_setup(
    layout: Layout, worktree: Path, environment: Mapping[str, str], can_mount: bool
) -> Iterator[Rule]:
    """A setup may copy the user's files, as with `cp ~/project/.env .`, but not their code."""
    yield from _each("read", [*layout.checkouts, *layout.dependencies])
    for compared in setup_inputs.of_all(layout, worktree):
        parts = dict(compared.parts(compared.checkout))
        if can_mount:
            yield Rule(compared.checkout, "hidden")
            yield from (Rule(p, "read" if p == of else "write", of) for p, of in parts.items())
        else:  # it cannot show the branch's version, so it hides what the branch has changed
            old = (path for path in compared.changed if path.is_file() and not path.is_symlink())
            outermost = {next((p for p in path.parents if p in parts), path) for path in old}
            yield from _each("hidden", sorted(outermost))
    # Its `pip install -e .` must not point the user's own Python at a worktree.
    yield from _each("read", search_path.shared_sites(layout, environment))


def _for_hiding_the_checkouts(layout: Layout, worktree: Path, can_mount: bool) -> Iterator[Rule]:
    """A check sees only the user's `.env` files, and what the setup has linked to."""
    yield from _each("read", [d for d in layout.dependencies if not d.is_relative_to(layout.root)])
    yield from _each("hidden", layout.checkouts)
    # Where the branch is shown, a folder below the top is the worktree's, with its copy in it.
    env_files = [p for p in layout.env_files if p.parent == layout.root or not can_mount]
    yield from _each("read", [*env_files, *_linked_by_the_setup(layout, worktree)])


def _for_showing_the_branch(layout: Layout, worktree: Path) -> Iterator[Rule]:
    """Put the worktree's files at each checkout's path, so that any route there finds them."""
    shared = [*layout.env_files, *_linked_by_the_setup(layout, worktree)]
    for checkout in filter(os.path.isdir, layout.checkouts):
        for entry in worktree.iterdir():
            path = checkout / entry.name
            if entry.name != ".git" and path not in shared:
                yield Rule(path, "write", source=entry)


def _for_its_own_builds(layout: Layout, worktree: Path, can_mount: bool) -> Iterator[Rule]:
    """A script that names a shared build folder must not find the user's programs there."""
    for name, own in layout.build_folders_for(worktree).items():
        shared, needed = layout.build_folders[name], (layout.root, worktree, Path.home())
        if not own.is_relative_to(worktree):
            yield Rule(files.private_folder(own), "write")
            if shared.is_dir() and not any(path.is_relative_to(shared) for path in needed):
                yield Rule(shared, "write", source=own) if can_mount else Rule(shared, "hidden")


def _for_reading_git(git: Git) -> Iterator[Rule]:
    common, own = repository.git_folders(git)
    yield from _each("read", [common])
    yield from _each("write", [own])


def _for_a_private_git(git: Git, scratch: Path) -> Iterator[Rule]:
    """Show a throwaway copy of the repository's settings and refs, on top of its objects.

    Tools such as husky, pre-commit and `git submodule` write there, and must still work.
    """
    common, own = repository.git_folders(git)
    _copy_git_folder(common, scratch)
    _copy_git_folder(own, scratch / own.relative_to(common))
    (scratch / "objects/info").mkdir(parents=True)
    (scratch / "objects/info/alternates").write_text("../real-objects\n")
    (own / "modules").mkdir(exist_ok=True)
    yield Rule(common, "write", source=scratch)
    yield Rule(common / "real-objects", "read", source=(common / "objects").resolve())
    yield from _each("read", [common / name for name in _SHARED_GIT_FOLDERS])
    yield from _each("write", [own / "modules"])  # the worktree's submodules outlast the command


def _copy_git_folder(source: Path, copy: Path) -> None:
    copy.mkdir(parents=True, exist_ok=True)
    for path in source.iterdir():
        if path.is_file() and path.suffix != ".lock":
            shutil.copy2(path, copy)
        elif path.name in _COPIED_GIT_FOLDERS:
            ignore = shutil.ignore_patterns("*.lock")
            shutil.copytree(path, copy / path.name, ignore=ignore, ignore_dangling_symlinks=True)


def _linked_by_the_setup(layout: Layout, worktree: Path) -> list[Path]:
    """Return the untracked parts of the checkout that links lead to, as after `ln -s ~/x/data`."""
    links = (path for path in worktree.iterdir() if path.is_symlink())
    return [target for link in links if (target := link.resolve()) in layout.untracked]


def _sockets(environment: Mapping[str, str]) -> list[Path]:
    """Return those of tmux, through which a check could type into the chat, and of the desktop."""
    user = os.getuid()
    runtime = Path(environment.get("XDG_RUNTIME_DIR") or f"/run/user/{user}")
    found = [runtime / name for name in _SESSION_SOCKETS]
    for folder in {"/tmp", environment.get("TMUX_TMPDIR") or "/tmp"}:
        found.append(Path(folder, f"tmux-{user}"))
    if server := environment.get("TMUX", "").partition(",")[0]:
        found.append(Path(server))
    return found


def _each(access: Access, paths: Iterable[Path]) -> Iterator[Rule]:
    return (Rule(path.resolve(), access) for path in paths if os.path.exists(path))
