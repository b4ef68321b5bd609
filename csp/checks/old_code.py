"""Notice old code that is opened while a check or its setup runs, by whatever program.

That is a program installed from the project, and with no sandbox, the user's checkout. Someone else
may have opened it, so only what is opened in each of several runs counts against the check.
"""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

from csp.checks import installed_programs, setup_inputs
from csp.checks.inotify import OpenWatch
from csp.checks.layout import Layout
from csp.git import repository
from csp.git.runner import Git
from csp.git.worktree import private_folder_of
from csp.storage import files

HAS_INOTIFY = sys.platform == "linux"
INSTALLED = (
    "{0} was built from this project by `{1} install`. Have the check build what it runs, as "
    "`{1} run` does, or add a --setup that installs it from the branch."
)
_IN_A_CHECKOUT = (
    "In each run, something opened {} in your checkout. Install bubblewrap and leave `sandbox` on, "
    "have the check stay in its folder, or stop what else reads that file."
)
_UNWATCHED = "CSP cannot watch what it opens ({}). Raise the limits in /proc/sys/fs/inotify."


def begin(worktree: Path) -> None:
    """Call it before a run's setup. What is installed after this is the branch's."""
    for name in ("began", "opened"):
        files.write_private(_record(worktree, name), "{}", is_synced=False)


def opened_in_each_run(worktree: Path, earlier_runs: int) -> str:
    """End a run. Return what it and the runs before it have all opened, with the fix."""
    if (last := _record(worktree, "opened")).exists():
        last.replace(_record(worktree, str(earlier_runs)))
    runs = [_read(_record(worktree, str(number))) for number in range(earlier_runs + 1)]
    return next((text for key, text in runs[0].items() if all(key in run for run in runs)), "")


class Watch:
    """A context manager around one command. Its creation reads the checkout, and blocks."""

    def __init__(self, layout: Layout, worktree: Path, is_a_setup: bool, has_a_sandbox: bool):
        self._worktree, self._is_a_setup = worktree, is_a_setup
        self._programs = installed_programs.find(Git(str(layout.root)), layout.variables)
        self._checkouts = [] if has_a_sandbox else setup_inputs.of_all(layout, worktree)
        self._code = [path for each in self._checkouts for path in each.code(is_a_setup)]
        self._listings = {path for each in self._checkouts for path in each.different_folders()}
        gits = (Git(str(each.checkout)) for each in self._checkouts)
        self._indexes = {repository.git_folders(git)[1] / "index" for git in gits}
        self._folders = {path.parent for path in (*self._code, *self._indexes)} | self._listings
        self._causes: dict[str, str] = {}
        self._watch: OpenWatch | None = None
        self._log: Path | None = None

    def __enter__(self) -> None:
        if HAS_INOTIFY and (self._folders or self._programs):
            try:
                self._watch = OpenWatch([*self._folders, *self._programs])
            except OSError as error:
                self._causes[""] = _UNWATCHED.format(error.strerror)

    def log_by_wrappers(self, folder: Path, variables: dict[str, str]) -> None:
        """Without inotify, have each installed program on PATH note that it has run."""
        path, self._log = os.pathsep.join(os.get_exec_path(variables)), folder / ".log"
        for program in (p for p in self._programs if shutil.which(p.name, path=path) == str(p)):
            real, log = shlex.quote(str(program)), shlex.quote(str(self._log))
            script = f'#!/bin/sh\necho {real} >> {log}\nexec {real} "$@"\n'
            files.write_private(folder / program.name, script, is_synced=False)
            (folder / program.name).chmod(0o700)
            variables["PATH"] = f"{folder}{os.pathsep}{path}"

    def __exit__(self, *_: object) -> None:
        opened = self._watch.close() if self._watch else set()
        if opened is None:
            opened = {*self._programs, *self._code}
        if self._log:
            opened |= set(map(Path, (files.read_if_present(self._log) or "").splitlines()))
        for program, tool in self._programs.items():
            if program in opened and not self._is_installed_anew(program):
                self._causes[str(program)] = INSTALLED.format(program, tool)
        for path in self._that_count(opened):
            self._causes[str(path)] = _IN_A_CHECKOUT.format(path)
        if self._causes:
            record = _record(self._worktree, "opened")
            files.write_private(record, json.dumps(_read(record) | self._causes))

    def _that_count(self, opened: set[Path]) -> list[Path]:
        """Return the files that differ first. Of a file that the branch adds, a listing tells."""
        differs = {path for each in self._checkouts for path in each.changed}
        read = sorted(opened.intersection(self._code), key=lambda path: (path not in differs, path))
        listed = opened & self._listings
        if self._is_a_setup:  # it may take what is the same on the branch, but not a whole folder
            return [path for path in read if path in differs or path.parent in listed]
        # A check counts on what is the same too: make reads a Makefile, and only dates the rest.
        return read if opened & self._indexes else [*read, *sorted(listed)]  # git lists them all

    def _is_installed_anew(self, program: Path) -> bool:
        try:
            return program.stat().st_ctime_ns > _record(self._worktree, "began").stat().st_ctime_ns
        except FileNotFoundError:
            return False


def _record(worktree: Path, name: str) -> Path:
    return private_folder_of(worktree) / "old-code" / name


def _read(record: Path) -> dict[str, str]:
    return dict(json.loads(files.read_if_present(record) or "{}"))
