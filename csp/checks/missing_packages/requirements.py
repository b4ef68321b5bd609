"""Find what a branch newly asks for that the check's environment lacks."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Literal, NamedTuple

import packaging.requirements

from csp.checks import node_packages
from csp.checks.layout import Layout, sees_the_systems_packages
from csp.checks.missing_packages import built_entry_points, manifests
from csp.checks.missing_packages.manifests import Requirement
from csp.checks.paths import is_in
from csp.checks.python import installs, sources
from csp.checks.python.sources import normalized
from csp.git.runner import Git

NAMES_PACKAGES = "pip install -q "  # as in a setup that CSP has advised, which installs no others
_INSTALLS_FOR_NODE = re.compile(r"\b(p?npm|yarn|bun) (install|ci|i)\b|\byarn($| &&| --|;)")
_INSTALLS_FOR_PYTHON = re.compile(r"\b(pip3?|poetry|pipenv|pdm|uv|make)[ -](install|sync)\b")
_MAKES_ITS_OWN_ENVIRONMENT = re.compile(r"\b(uv run|hatch|tox|nox)\b")
_OF_TESTS = frozenset({"fixtures", "__fixtures__", "testdata", "node_modules"})
# It is `unknown` for a URL or a tag, of which only an installer can tell.
State = Literal["met", "absent", "another version", "unknown"]


class Unmet(NamedTuple):
    """What one manifest of the branch asks for, and the check did not have."""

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


def find_unmet(git: Git, base: str, commit: str, environment: Environment) -> Iterator[Unmet]:
    """Yield what the commit newly asks for, and the check's environment lacks."""
    names = [*manifests.OF_A_PYTHON_PROJECT, *manifests.PYTHON_LOCKS, *manifests.NODE_LOCKS]
    patterns = [*(f":(glob)**/{name}" for name in (*names, "package.json")), *manifests.LISTS]
    changed = git.names("diff", "--name-only", "--no-renames", base, commit, "--", *patterns)
    projects = sources.find(git).projects
    makes_own_environment = bool(_MAKES_ITS_OWN_ENVIRONMENT.search(environment.check))
    for path in (path for path in map(Path, changed) if _OF_TESTS.isdisjoint(path.parts)):
        old, new = (
            manifests.read(path, git.ask("show", f"{c}:{path}") or "") for c in (base, commit)
        )
        if manifests.is_for_node(path):
            unmet = _unmet_for_node(new - old, path, environment)
        else:
            others = {each for each in new - old if each.name not in projects}
            unmet = set() if makes_own_environment else _unmet_for_python(others, environment)
        if unmet:
            yield Unmet(path, sorted(each.text for each in unmet))
        if path.name == "package.json" and not environment.installs(_INSTALLS_FOR_NODE):
            unlisted = {each.name for each in old} - {each.name for each in new}
            if used := sorted(name for name in unlisted if _is_used_unlisted(git, commit, name)):
                yield Unmet(path, used, are_dropped=True)
    if makes_own_environment:
        return
    for project, is_copied in _not_reinstalled(projects, environment):
        if built_entry_points.are_changed(git, base, commit, project, is_copied):
            yield Unmet(project / "pyproject.toml", [])


def _is_used_unlisted(git: Git, commit: str, name: str) -> bool:
    """Whether code imports a Node package that no package.json has, as a key or as its own name."""

    def is_found(pattern: str, *paths: str) -> bool:
        return bool(git.ask("grep", "-lIE", pattern, commit, "--", *paths))

    quoted = name.replace(".", r"\.")
    imported = rf"""(from|import|require)[ (]*['"]{quoted}['"/]"""
    is_listed = is_found(f'"{quoted}" *:|"name" *: *"{quoted}"', ":(glob)**/package.json")
    return not is_listed and is_found(imported, ".", ":!*.md")


def _unmet_for_node(
    new: set[Requirement], manifest: Path, environment: Environment
) -> set[Requirement]:
    folder = environment.worktree / manifest.parent
    if manifest.name in manifests.NODE_LOCKS:
        return _unlike_their_pins(new, folder)
    fine = ("met", "absent", "unknown") if environment.installs(_INSTALLS_FOR_NODE) else ("met",)
    return {r for r in new if _node_state(r, folder, environment.worktree) not in fine}


def _unmet_for_python(new: set[Requirement], environment: Environment) -> set[Requirement]:
    """A command that installs may have done so elsewhere, so then only a wrong version counts."""
    fine: list[State] = ["met"]
    own = environment.sites_of_the_check
    shared = environment.shared_sites
    if environment.installs(_INSTALLS_FOR_PYTHON):
        fine += ["unknown"] if NAMES_PACKAGES in environment.setup else ["unknown", "absent"]
        shared = []
    elif own and not any(sees_the_systems_packages(site.parents[2]) for site in own):
        is_named = any(f"{site.parents[2].name}/bin/" in environment.check for site in own)
        shared = [] if environment.active or is_named else shared
    return {each for each in new if _python_state(each, own, shared) not in fine}


def _not_reinstalled(projects: dict[str, Path], environment: Environment) -> set[tuple[Path, bool]]:
    """Return the folder of each project that is as the user installed it, and if that is a copy."""
    layout = environment.layout
    own = environment.sites_of_the_check
    result = set()
    originals = {copy: source for source, copy in layout.copies_for(environment.worktree).items()}
    redirect = layout.redirect_to(environment.worktree)
    for site in own or environment.shared_sites:
        for record in site.glob("*.dist-info"):
            origin = installs.origin_of(record)
            folder = Path(redirect.text(str(origin.path)))
            project = projects.get(sources.normalized(record.stem.partition("-")[0]))
            if origin.is_a_folder and is_in(folder, [environment.worktree]):
                project = folder.resolve().relative_to(environment.worktree)
            if project and not own:
                result.add((project, False))
            elif project and (source := originals.get(site.parents[2])):
                users = source / record.relative_to(site.parents[2])
                if _written_at(record) == _written_at(users):  # a copy keeps that time
                    result.add((project, True))
    return result


def _written_at(record: Path) -> int | None:
    return path.stat().st_mtime_ns if (path := record / "METADATA").exists() else None


def _python_state(
    wanted: Requirement, own: list[Path], shared: list[Path], extra: str = ""
) -> State:
    """Tell whether a Python requirement is met. `shared` counts only if `own` lacks the package."""
    parsed = None
    with contextlib.suppress(ValueError, KeyError):
        parsed = packaging.requirements.Requirement(wanted.text)
        facts = {"extra": extra} | _python_of([*own, *shared])
        if parsed.marker and not parsed.marker.evaluate(facts):
            return "met"
    if not parsed or wanted.ranges is None:
        return "unknown"
    if not (records := records_of(wanted.name, own) or records_of(wanted.name, shared)[:1]):
        return "met" if wanted.may_be_absent else "absent"
    if not (fitting := [record for record in records if wanted.allows(_version_of(record))]):
        return "another version"
    lines = metadata.PathDistribution(fitting[0]).requires if parsed.extras and not extra else []
    needs = list(filter(None, map(manifests.for_python, lines or [])))
    states = {_python_state(each, own, shared, name) for name in parsed.extras for each in needs}
    return "met" if states <= {"met", "unknown"} else "absent"


def records_of(name: str, sites: list[Path]) -> list[Path]:
    """Return the `.dist-info` and `.egg-info` folders of the package with this normalized name."""
    every = (record for site in sites for record in site.glob("*-info"))
    return [record for record in every if normalized(record.stem.partition("-")[0]) == name]


def _node_state(wanted: Requirement, folder: Path, worktree: Path) -> State:
    """Look at the package that Node would load for code in this folder."""
    around = (path for path in (folder, *folder.parents) if path.is_relative_to(worktree))
    packages = (path / "node_modules" / wanted.name for path in around)
    if not (package := next((path for path in packages if path.exists()), None)):
        return "met" if wanted.may_be_absent else "absent"
    if wanted.ranges is None:
        return "unknown"
    return "met" if wanted.allows(node_packages.version_of(package)) else "another version"


def _unlike_their_pins(pins: set[Requirement], folder: Path) -> set[Requirement]:
    """Return those of a lock file for which another version is installed, at any depth."""
    by_name = {pin.name: pin for pin in pins}
    modules = folder / "node_modules"
    return {
        by_name[name]
        for store in (modules, *modules.glob(".pnpm/*/node_modules"))
        for name, package in node_packages.at_any_depth(store)
        if name in by_name and not by_name[name].allows(node_packages.version_of(package))
    }


def _version_of(record: Path) -> str:
    in_its_name = record.stem.split("-")[1:]
    return in_its_name[0] if in_its_name else metadata.PathDistribution(record).version


def _python_of(sites: list[Path]) -> dict[str, str]:
    """Return what a marker needs to know of the check's Python, which may not be CSP's."""
    found = re.search(r"/python(3\.\d+)", " ".join(map(str, sites)))
    return {"python_version": found[1], "python_full_version": f"{found[1]}.99"} if found else {}
