"""Find code that was copied or compiled from the project. It is out of date under any sandbox."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from csp.checks.layout import VERSION_FILES, Layout, sees_the_systems_packages
from csp.checks.paths import content_of, is_in, read_text
from csp.checks.python import installs
from csp.checks.python.installs import Copy
from csp.checks.python.sources import Sources

_IMPORT_NOTHING = ("ruff", "flake8", "black", "isort", "mypy", "pyright", "true", "test", "echo")
_MAKE_AN_ENVIRONMENT = (["uv", "run"], ["tox"], ["nox"])
_PYTEST_SETTINGS = ("pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
_PYTEST_PATH = re.compile(r"^pythonpath\s*=\s*(\[[^]]*\]|.*)", re.M)
_BUILD_IT = "Add a --setup that builds the branch, such as 'pip install -e .'."


@dataclass(frozen=True)
class CheckCommand:
    """A check's text, with the folder and the variables that it would run with."""

    text: str
    folder: Path  # where it would run in the user's checkout
    environment: Mapping[str, str]


def _ignores_the_copy(check: CheckCommand, copy: Copy, layout: Layout, is_shared: bool) -> bool:
    """Whether each command of the check finds the source first, or has no use for the copy.

    Only the plain cases count. Nothing is known of what a script or a Makefile does.
    """
    needed = {layout.root / package.import_root for package in copy.packages}
    here = Path(os.path.relpath(check.folder, layout.root))
    for variables, words in _commands(check):
        if {"pip", "install"} <= set(words) and re.fullmatch(r"\.(\[.*\])?", words[-1]):
            return all(package.project == here for package in copy.packages)
        if words[0] in _IMPORT_NOTHING or (is_shared and _has_its_own_packages(words, layout)):
            continue
        first = {
            (check.folder / name).resolve()
            for name in _folders_before_site_packages(words, variables, check.folder)
        }
        if not needed or not needed <= first:
            return False
    return True


def _commands(check: CheckCommand) -> Iterator[tuple[dict[str, str], list[str]]]:
    lexer = shlex.shlex(check.text.replace("\n", " ; "), posix=True, punctuation_chars=";&|()")
    lexer.whitespace_split = True
    lexer.commenters = ""
    try:
        tokens = [*lexer, ";"]
    except ValueError:
        tokens = ["sh", ";"]
    variables = dict(check.environment)
    words = list[str]()
    for token in tokens:
        if token and not token.strip(";&|()"):
            if words:
                yield variables, words
            variables = dict(check.environment)
            words = []
        elif not words and (assignment := re.fullmatch(r"(\w+)=(.*)", token)):
            variables[assignment[1]] = assignment[2]
        else:
            words.append(token)


def _folders_before_site_packages(
    words: list[str], variables: Mapping[str, str], folder: Path
) -> Iterator[str]:
    """Yield the folders that come before `site-packages` on this command's path."""
    is_python = bool(re.fullmatch(r"python[\d.]*", Path(words[0]).name))
    is_pytest = Path(words[0]).name == "pytest" or (is_python and words[1:3] == ["-m", "pytest"])
    starts_here = is_python and words[1:2] in (["-m"], ["-c"])
    if starts_here and not variables.get("PYTHONSAFEPATH"):
        yield "."
    if starts_here or is_pytest:
        yield from filter(None, variables.get("PYTHONPATH", "").split(os.pathsep))
    for name in _PYTEST_SETTINGS if is_pytest else ():
        if "pytest" in name + (text := read_text(folder / name)) and text:
            for setting in _PYTEST_PATH.findall(text):
                yield from re.findall(r"[\w./-]+", setting)
            return


def _has_its_own_packages(words: list[str], layout: Layout) -> bool:
    """Whether it runs in a virtual environment that does not look at the system's packages."""
    if any(map(sees_the_systems_packages, layout.untracked)):
        return False
    program = layout.root / words[0]
    is_in_one = program.match("*env*/bin/*") and is_in(program.parent, [layout.root])
    return is_in_one or any(words[: len(start)] == start for start in _MAKE_AN_ENVIRONMENT)


def before_the_goal(
    layout: Layout, sources: Sources, sites: list[Path], check: CheckCommand
) -> Iterator[str]:
    """Yield each problem with its fix. What a setup may replace is judged once that has run."""
    for site in sites:
        is_shared = not is_in(site, layout.dependencies)
        for copy in installs.copies_in(site, sources, layout.checkouts):
            if _ignores_the_copy(check, copy, layout, is_shared):
                continue
            if is_shared and (not layout.has_a_setup or is_in(copy.origin.path, layout.checkouts)):
                yield f"{_describe(copy)} Install it with `pip install -e .` instead."
            elif not layout.has_a_setup and copy.needs_a_build:
                yield f"{_describe(copy)} {_BUILD_IT}"
    for path in [] if layout.has_a_setup else layout.untracked:
        if path.suffix == ".so" and (path.parent / "__init__.py").exists():
            yield f"{path} was compiled from your checkout. {_BUILD_IT}"


def in_a_worktree(
    layout: Layout,
    sources: Sources,
    sites: list[Path],
    check: CheckCommand,
    worktree: Path,
    is_fresh: bool,
) -> Iterator[str]:
    """Yield a problem for each copy that the check could import, and that is not of the branch.

    Unless the worktree `is_fresh`, an earlier check may have built one there, as tox does. The next
    builds it again, and the check of the whole is always in a fresh worktree.
    """
    own = [worktree, *layout.copies_for(worktree).values(), *layout.checkouts]
    for site in sites:
        is_shared = not (site.is_relative_to(worktree) or is_in(site, own))
        for copy in installs.copies_in(site, sources, [worktree, *layout.checkouts]):
            if not is_fresh and is_in(copy.origin.path, [worktree]):
                continue
            # If the branch has removed a package, Python goes on to the copy.
            has_them_all = all((worktree / package.path).exists() for package in copy.packages)
            if has_them_all and _ignores_the_copy(check, copy, layout, is_shared):
                continue
            if not _is_of_the_branch(copy, sources, worktree, layout):
                yield (
                    f"{_describe(copy)} It is not the branch's code. Uninstall it, or make the "
                    "setup install the project with `pip install -e .`."
                )


def _is_of_the_branch(copy: Copy, sources: Sources, worktree: Path, layout: Layout) -> bool:
    if copy.record and (copy.origin.is_editable or not copy.origin.path):
        return False
    # Under bubblewrap, what a setup installs from the checkout's path is the branch too.
    is_its_own = is_in(copy.site, [worktree, *layout.copies_for(worktree).values()])
    is_built_here = is_in(copy.origin.path, [worktree]) or (
        is_its_own and copy.origin.is_a_folder and is_in(copy.origin.path, layout.checkouts)
    )
    if copy.needs_a_build and not is_built_here:
        return False
    for package in copy.packages:
        installed = copy.site / package.name
        for path in [installed] if installed.is_file() else installed.rglob("*"):
            name = package.import_root / path.relative_to(copy.site)
            if path.suffix == ".pyc" or path.name in VERSION_FILES or not path.is_file():
                continue
            branch, users = (content_of(folder / name) for folder in (worktree, sources.root))
            is_generated = branch is None and name not in sources.modules
            # A build may rewrite a file, so only those that the branch has changed can tell.
            can_tell = not is_generated and not (is_built_here and branch == users)
            if can_tell and content_of(path) != branch:
                return False
    return True


def _describe(copy: Copy) -> str:
    if copy.origin.is_editable:
        return f"{copy.name} is installed in {copy.site} from another folder, {copy.origin.path}."
    return f"{copy.name} is installed in {copy.site} as a copy of the project."
