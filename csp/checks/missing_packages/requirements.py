"""Find what a branch newly asks for that the check's environment lacks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from csp.checks.layout import Layout, sees_the_systems_packages
from csp.checks.missing_packages import built_entry_points, installed_versions, manifests
from csp.checks.missing_packages.installed_versions import State
from csp.checks.missing_packages.manifests import Requirement
from csp.checks.paths import is_in
from csp.checks.python import installs, sources
from csp.git.runner import Git

NAMES_PACKAGES = "pip install -q "  # as in a setup that CSP has advised, which installs no others
_INSTALLS_FOR_NODE = re.compile(r"\b(p?npm|yarn|bun) (install|ci|i)\b|\byarn($| &&| --|;)")
_INSTALLS_FOR_PYTHON = re.compile(r"\b(pip3?|poetry|pipenv|pdm|uv|make)[ -](install|sync)\b")
_MAKES_ITS_OWN_ENVIRONMENT = re.compile(r"\b(uv run|hatch|tox|nox)\b")
_OF_TESTS = frozenset({"fixtures", "__fixtures__", "testdata", "node_modules"})


class Lack(NamedTuple):
    manifest: Path  # within the repository
    requirements: list[str]  # none stands for the project's own scripts and plugins
    are_dropped: bool = False  # the reverse: the check had these, and the branch lists them no more


@dataclass(frozen=True)
class Environment:
    """A worktree, after the setup and the check have run there."""

    layout: Layout
    worktree: Path
    setup: str
    check: str
    own_sites: list[Path]  # the `site-packages` that the worktree has to itself
    shared_sites: list[Path]
    active: Path | None  # its copy of the virtual environment of the user's shell

    def installs(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(self.setup) or pattern.search(self.check))

    @property
    def sites_of_the_check(self) -> list[Path]:
        """The one that it names. Else the active one, unless a command may have made another."""
        named = [site for site in self.own_sites if f"{site.parents[2].name}/bin/" in self.check]
        is_plain = self.active and not self.installs(_INSTALLS_FOR_PYTHON)
        active = installs.site_folders(self.active) if self.active and is_plain else []
        return named or active or self.own_sites


def lacks(git: Git, base: str, commit: str, found: Environment) -> Iterator[Lack]:
    names = [*manifests.OF_A_PYTHON_PROJECT, *manifests.PYTHON_LOCKS, *manifests.NODE_LOCKS]
    patterns = [*(f":(glob)**/{name}" for name in (*names, "package.json")), *manifests.LISTS]
    changed = git.names("diff", "--name-only", "--no-renames", base, commit, "--", *patterns)
    projects = sources.find(git).projects
    is_python_served = bool(_MAKES_ITS_OWN_ENVIRONMENT.search(found.check))
    for path in (path for path in map(Path, changed) if _OF_TESTS.isdisjoint(path.parts)):
        old, new = (
            manifests.read(path, git.ask("show", f"{c}:{path}") or "") for c in (base, commit)
        )
        if manifests.is_for_node(path):
            unmet = _unmet_for_node(new - old, path, found)
        else:
            others = {each for each in new - old if each.name not in projects}
            unmet = set() if is_python_served else _unmet_for_python(others, found)
        if unmet:
            yield Lack(path, sorted(each.text for each in unmet))
        if path.name == "package.json" and not found.installs(_INSTALLS_FOR_NODE):
            unlisted = {each.name for each in old} - {each.name for each in new}
            if used := sorted(name for name in unlisted if _is_used_unlisted(git, commit, name)):
                yield Lack(path, used, are_dropped=True)
    for project, is_copied in {} if is_python_served else _not_reinstalled(projects, found):
        if built_entry_points.are_changed(git, base, commit, project, is_copied):
            yield Lack(project / "pyproject.toml", [])


def _is_used_unlisted(git: Git, commit: str, name: str) -> bool:
    """Whether code imports a Node package that no package.json has, as a key or as its own name."""

    def is_found(pattern: str, *paths: str) -> bool:
        return bool(git.ask("grep", "-lIE", pattern, commit, "--", *paths))

    quoted = name.replace(".", r"\.")
    imported = rf"""(from|import|require)[ (]*['"]{quoted}['"/]"""
    is_listed = is_found(f'"{quoted}" *:|"name" *: *"{quoted}"', ":(glob)**/package.json")
    return not is_listed and is_found(imported, ".", ":!*.md")


def _unmet_for_node(new: set[Requirement], manifest: Path, found: Environment) -> set[Requirement]:
    folder = found.worktree / manifest.parent
    if manifest.name in manifests.NODE_LOCKS:
        return installed_versions.unlike_their_pins(new, folder)
    fine = ("met", "absent", "unknown") if found.installs(_INSTALLS_FOR_NODE) else ("met",)
    return {r for r in new if installed_versions.of_node(r, folder, found.worktree) not in fine}


def _unmet_for_python(new: set[Requirement], found: Environment) -> set[Requirement]:
    """A command that installs may have done so elsewhere, so then only a wrong version counts."""
    fine: list[State] = ["met"]
    own, shared = found.sites_of_the_check, found.shared_sites
    if found.installs(_INSTALLS_FOR_PYTHON):
        fine += ["unknown"] if NAMES_PACKAGES in found.setup else ["unknown", "absent"]
        shared = []
    elif own and not any(sees_the_systems_packages(site.parents[2]) for site in own):
        is_surely_used = found.active or any(
            f"{s.parents[2].name}/bin/" in found.check for s in own
        )
        shared = [] if is_surely_used else shared
    return {each for each in new if installed_versions.of_python(each, own, shared) not in fine}


def _not_reinstalled(projects: dict[str, Path], found: Environment) -> set[tuple[Path, bool]]:
    """Return the folder of each project that is as the user installed it, and if that is a copy."""
    layout, own, result = found.layout, found.sites_of_the_check, set()
    originals = {copy: source for source, copy in layout.copies_for(found.worktree).items()}
    redirect = layout.redirect_to(found.worktree)
    for site in own or found.shared_sites:
        for record in site.glob("*.dist-info"):
            origin = installs.origin_of(record)
            folder = Path(redirect.text(str(origin.path)))
            project = projects.get(sources.normalized(record.stem.partition("-")[0]))
            if origin.is_a_folder and is_in(folder, [found.worktree]):
                project = folder.resolve().relative_to(found.worktree)
            if project and not own:
                result.add((project, False))
            elif project and (source := originals.get(site.parents[2])):
                users = source / record.relative_to(site.parents[2])
                if _written_at(record) == _written_at(users):  # a copy keeps that time
                    result.add((project, True))
    return result


def _written_at(record: Path) -> int | None:
    return path.stat().st_mtime_ns if (path := record / "METADATA").exists() else None
