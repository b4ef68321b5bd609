"""Give an editable install in a worktree the scripts, plugins and version that the branch declares.

An installer writes these once. A copy of the user's environment has those of the checkout.
"""

import os
import re
import shlex
import tomllib
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

from packaging.version import InvalidVersion, Version

from csp.checks.layout import Layout, is_a_python_environment
from csp.checks.python import installs

Groups = dict[str, dict[str, str]]  # each with its names, and what those stand for

_SCRIPT_TABLES = {"console_scripts": "scripts", "gui_scripts": "gui-scripts"}
_RUN = (
    "import sys; from importlib.metadata import EntryPoint; del sys.path[0]; del sys.argv[0]; "
    "sys.exit(EntryPoint('', sys.argv.pop(1), '').load()())"
)


def bring_up_to_date(layout: Layout, worktree: Path) -> None:
    """Update the editable installs in CSP's own copies, never in one that a link leads to."""
    for copy in layout.copies_for(worktree).values():
        if is_a_python_environment(copy) and not _has_a_link_out(copy):
            for record, project in _editable_installs(copy, layout, worktree):
                table = _project_table(project / "pyproject.toml")
                if (declared := _declared_in(table)) is not None:
                    _install(copy, record, declared)
                if isinstance(version := table.get("version"), str):
                    _set_version(record / "METADATA", version)


def _has_a_link_out(copy: Path) -> bool:
    own = copy.parent.resolve() / copy.name
    folders = [copy / "bin", *copy.glob("lib/*/site-packages/*.dist-info")]
    return not all(folder.resolve().is_relative_to(own) for folder in folders)


def _editable_installs(copy: Path, layout: Layout, worktree: Path) -> Iterator[tuple[Path, Path]]:
    """Yield each one's `.dist-info`, and its project's folder in the worktree."""
    for site in installs.site_folders(copy):
        for record in site.glob("*.dist-info"):
            if (origin := installs.origin_of(record)).is_editable:
                project = Path(layout.redirect_to(worktree).text(str(origin.path))).resolve()
                if project.is_relative_to(worktree):
                    yield record, project


def _project_table(manifest: Path) -> dict[str, Any]:
    try:
        return dict(tomllib.loads(manifest.read_text())["project"])
    except (OSError, ValueError, KeyError):
        return {}


def _set_version(file: Path, version: str) -> None:
    """Set the version but keep the file's time, which tells whether it was installed again."""
    try:
        old = file.read_bytes()
        facts = file.stat()
        line = f"Version: {Version(version)}".encode()
    except (OSError, InvalidVersion):
        return
    if (new := re.sub(rb"(?m)^Version: \S+", line, old, count=1)) != old:
        file.unlink()
        file.write_bytes(new)
        os.utime(file, ns=(facts.st_atime_ns, facts.st_mtime_ns))


def _declared_in(project: dict[str, Any]) -> Groups | None:
    """Return None if only a build could tell."""
    if not project or {*_SCRIPT_TABLES.values(), "entry-points"} & set(project.get("dynamic", ())):
        return None
    scripts = {group: project.get(table, {}) for group, table in _SCRIPT_TABLES.items()}
    groups = scripts | project.get("entry-points", {})
    return {group: entries for group, entries in groups.items() if entries}


def _install(environment: Path, record: Path, declared: Groups) -> None:
    installed: Groups = {}
    for entry in metadata.PathDistribution(record).entry_points:
        installed.setdefault(entry.group, {})[entry.name] = entry.value
    if installed == declared:
        return
    for group in _SCRIPT_TABLES:
        old = installed.get(group, {})
        new = declared.get(group, {})
        for name in (name for name in old | new if old.get(name) != new.get(name)):
            script = environment / "bin" / Path(name).name
            script.unlink(missing_ok=True)
            if name in new:
                python = str(environment / "bin/python")
                target = shlex.quote(new[name])
                command = shlex.join([python, "-c", _RUN])
                script.write_text(f'#!/bin/sh\nexec {command} "$0" {target} "$@"\n')
                script.chmod(0o755)
    sections = (
        f"[{group}]\n" + "".join(f"{name} = {value}\n" for name, value in entries.items())
        for group, entries in declared.items()
    )
    (record / "entry_points.txt").unlink(missing_ok=True)
    (record / "entry_points.txt").write_text("\n".join(sections))
