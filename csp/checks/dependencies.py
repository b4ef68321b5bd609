"""Give a worktree its own copy of the user's virtual environments, node_modules and .env files.

An editable install and a workspace's links lead into the user's checkout. In the copy they lead
into the worktree. It is a real copy, so nothing that runs there can change the user's own.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from csp.checks.layout import Layout, is_a_python_environment
from csp.checks.paths import Redirect, is_in
from csp.checks.python import installs, sources
from csp.git import temporary_files
from csp.git.runner import Git
from csp.git.worktree import private_folder_of
from csp.protocol.errors import Refused
from csp.protocol.text import one_line
from csp.storage import files

_CACHES = ("__pycache__", ".cache", ".vite")
_MAX_SCRIPT_BYTES = 256 * 1024
# Both share the disk's blocks with the original, where the file system can.
_COPY = ("/bin/cp", "-cpR") if sys.platform == "darwin" else ("cp", "-a", "--reflink=auto")


def provide(git: Git, layout: Layout, must_be_pristine: bool) -> list[Path]:
    """Bring the copies in the worktree of `git` up to date, and return where they are.

    One is made again if the original has changed, or with `must_be_pristine`, if the copy has.
    """
    worktree = Path(git.folder)
    stamps_file = private_folder_of(worktree) / "dependencies.json"
    stamps = json.loads(files.read_if_present(stamps_file) or "{}")
    copies = []
    for source, copy in layout.copies_for(worktree).items():
        if copy.is_relative_to(worktree) and not _has_space_for(git, copy):
            continue
        copies.append(copy)
        stamp = stamps.get(str(copy), {})
        original = [_fingerprint(source), layout.has_a_setup]
        is_current = os.path.lexists(copy) and stamp.get("original") == original
        if not is_current or (must_be_pristine and stamp["copy"] != _fingerprint(copy)):
            stamps.pop(str(copy), None)
            files.write_private(stamps_file, json.dumps(stamps))  # in case the copying is cut off
            _copy(source.resolve(), copy)
            if copy.is_dir():
                _relocate(source.resolve(), copy, layout, worktree)
            stamps[str(copy)] = {"original": original, "copy": _fingerprint(copy)}
            files.write_private(stamps_file, json.dumps(stamps))
    return copies


def _has_space_for(git: Git, copy: Path) -> bool:
    """Whether the branch leaves this place empty, and has no link on the way to it."""
    is_tracked = git.names("ls-files", "--", f":(literal){copy.relative_to(git.folder)}")
    return not is_tracked and copy.parent.resolve().is_relative_to(Path(git.folder).resolve())


def _copy(source: Path, copy: Path) -> None:
    if copy.is_dir() and not copy.is_symlink():
        shutil.rmtree(copy)
    copy.unlink(missing_ok=True)
    copy.parent.mkdir(parents=True, exist_ok=True)
    done = subprocess.run([*_COPY, source, copy], capture_output=True, check=False)
    if done.returncode:
        cause = one_line(os.fsdecode(done.stderr), 300)
        raise Refused(f"{source} could not be copied to {copy}: {cause}")


def _relocate(source: Path, copy: Path, layout: Layout, worktree: Path) -> None:
    redirect = layout.redirect_to(worktree)
    (copy / ".gitignore").unlink(missing_ok=True)
    (copy / ".gitignore").write_text("*\n")
    for entry in _entries(copy):
        if entry.is_symlink():
            _relink(Path(entry.path), source / os.path.relpath(entry.path, copy), source, redirect)
    scripts = [*copy.glob("bin/*"), *copy.glob(".bin/*")]
    for site in installs.site_folders(copy) if is_a_python_environment(copy) else []:
        _replace_installed_copies(site, copy, layout, worktree)
        scripts += [*installs.link_files(site), *site.glob("*.dist-info/direct_url.json")]
    for script in scripts:
        _rewrite(script, redirect)


def _relink(link: Path, original: Path, source: Path, redirect: Redirect) -> None:
    """Redirect a link in a copied folder, unless it is relative and stays inside that folder."""
    written = os.readlink(link)
    target = os.path.normpath(original.parent / written)
    if os.path.isabs(written) or not Path(target).is_relative_to(source):
        link.unlink()
        link.symlink_to(redirect.text(target))


def _replace_installed_copies(site: Path, copy: Path, layout: Layout, worktree: Path) -> None:
    """Remove the project's own code, which the check would test in place of the branch's.

    A setup installs it again. Without one, the worktree goes on the path, as if it were editable.
    """
    project = sources.find(layout.git)
    for stale in list(installs.copies_in(site, project, [worktree, *layout.checkouts])):
        installs.remove(stale, copy, keeps_its_metadata=not layout.has_a_setup)
        if not layout.has_a_setup and is_in(site, [copy]):
            installs.make_editable(stale, worktree)


def _rewrite(script: Path, redirect: Redirect) -> None:
    if script.is_symlink() or not script.is_file() or script.stat().st_size > _MAX_SCRIPT_BYTES:
        return
    old = os.fsdecode(script.read_bytes())
    if "\0" in old or (new := redirect.text(old)) == old:
        return
    first_line, _, rest = new.partition("\n")
    program = first_line.removeprefix("#!")
    if " " in program and os.path.exists(program):  # a `#!` line cannot hold a space
        new = f'#!/usr/bin/env -S "{program}"\n{rest}'
    files.write_shared(script, new)


def _fingerprint(path: Path) -> str:
    """Return a digest that changes when any file in the folder does, caches aside."""
    if not path.is_dir():
        return hashlib.sha256(path.read_bytes()).hexdigest()
    digest = hashlib.sha256()
    for entry in _entries(path):
        facts = entry.stat(follow_symlinks=False)
        digest.update(os.fsencode(f"{entry.path} {facts.st_size} {facts.st_mtime_ns}\0"))
    return digest.hexdigest()


def _entries(folder: Path | str) -> Iterator[os.DirEntry[str]]:
    """Yield all files and links below a folder, in a fixed order."""
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if not entry.is_dir(follow_symlinks=False):
            yield entry
        elif entry.name not in _CACHES:
            yield from _entries(entry.path)


def provide_env_files(layout: Layout, worktree: Path) -> dict[Path, Path]:
    """Copy the user's `.env` files for one check, and map each original to its copy.

    A file that the branch or the setup has put there stays. In a copy, a path into the checkout
    leads into the worktree, as it does in a variable.
    """
    temporary_files.remove(worktree)
    copies = {}
    for original in layout.env_files:
        copy = worktree / original.relative_to(layout.root)
        # A link to the original would lead to itself where the checkout's path shows the branch.
        is_free = not os.path.lexists(copy) or copy.resolve() == original.resolve()
        if is_free and copy.parent.is_dir() and is_in(copy.parent, [worktree]):
            copies[original] = copy
    redirect = layout.redirect_to(worktree)
    texts = {new: layout.spelled_out(os.fsdecode(old.read_bytes())) for old, new in copies.items()}
    temporary_files.add(worktree, {new: redirect.text(text) for new, text in texts.items()})
    return copies
