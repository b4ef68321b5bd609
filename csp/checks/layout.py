"""Where the user's checkouts are, and what in them a worktree needs a copy of."""

import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from csp.checks import toolchains
from csp.checks.paths import Redirect, read_text
from csp.git import repository
from csp.git.runner import Git
from csp.git.worktree import private_folder_of
from csp.storage import locations

# Tools such as setuptools-scm write these when a package is installed, and it imports them.
VERSION_FILES = ("_version.py", "version.py", "__version__.py")
_START_OF_A_PATH = re.compile(r'(?:(?<![\w/.~-])~|"\$\{?\w+\}?"|\$\w+|\$\{\w+\}|\$\(\w+\))(?=/)')
_MAX_PATH_CHARS = 500


@dataclass(frozen=True)
class Layout:
    """The user's checkouts and environment, as they are when a check is prepared."""

    root: Path  # the checkout in which the goal was created
    checkouts: list[Path]  # that one, and the user's other worktrees of the repository
    untracked: list[Path]  # in `root`, ignored or not. A folder stands for all that is in it
    dependencies: list[Path]  # the folders and files of which each worktree gets a copy
    has_a_setup: bool
    worktrees: Path  # the folder of CSP's own
    variables: Mapping[str, str]  # the user's
    build_folders: dict[str, Path]  # that all checkouts would share, by the variable for each

    @property
    def git(self) -> Git:
        return Git(str(self.root))

    def copies_for(self, worktree: Path) -> dict[Path, Path]:
        """Return where each dependency goes. One from outside the project stays outside it."""
        copies = {}
        for source in self.dependencies:
            if source.is_relative_to(self.root):
                copies[source] = worktree / source.relative_to(self.root)
            else:
                name = f"{source.name}-{zlib.crc32(os.fsencode(source)):08x}"
                copies[source] = private_folder_of(worktree) / "environments" / name
        return copies

    def redirect_to(self, worktree: Path) -> Redirect:
        """Return what turns each path into a checkout into the same path in the worktree."""
        folders = dict.fromkeys(self.checkouts, worktree)
        for source, copy in self.copies_for(worktree).items():
            folders[source] = folders[source.resolve()] = copy
        for name, own in self.build_folders_for(worktree).items():
            folders.setdefault(self.build_folders[name], own)
        for kept in (locations.state_folder(), worktree.parent, *self.env_files):
            folders[kept] = kept
        return Redirect(folders)

    def is_named_in(self, text: str, excluding: Callable[[str], bool] = lambda _: False) -> bool:
        """Whether the text has a path that leads into a checkout."""
        return _to_nowhere(self.checkouts).text(text, excluding) != text

    def names_a_build_folder(self, text: str) -> bool:
        folders = self.build_folders.values()
        return bool(folders) and _to_nowhere(folders).text(text) != text

    def spelled_out(self, text: str, anywhere: bool = False) -> str:
        """Write `~/project` or `$CODE/project` as a full path, so that it is redirected like one.

        Unless it may lead `anywhere`, that is done only for a path that would be redirected.
        """
        nowhere = _to_nowhere([*self.checkouts, *self.build_folders.values()])

        def replace(match: re.Match[str]) -> str:
            name = "HOME" if match[0] == "~" else match[0].strip('"${}()')
            value = str(Path.home()) if name == "HOME" else self.variables.get(name, "")
            # A variable that is itself a path into a checkout is redirected already.
            if name.endswith("PWD") or not os.path.isabs(value) or self.is_named_in(value):
                return match[0]
            path = value + text[match.end() : match.end() + _MAX_PATH_CHARS]
            is_wanted = anywhere or nowhere.text(path).startswith(os.devnull)
            return value if is_wanted else match[0]

        return _START_OF_A_PATH.sub(replace, text)

    def build_folders_for(self, worktree: Path) -> dict[str, Path]:
        """Return the variables that give it folders of its own in place of the shared ones."""
        private = private_folder_of(worktree) / "environments"
        return {
            name: worktree / path.relative_to(self.root)
            if path.is_relative_to(self.root)
            else private / name.lower()
            for name, path in self.build_folders.items()
        }

    @property
    def env_files(self) -> list[Path]:
        """The user's local settings, such as `.env`. They hold no code of the project."""
        named = (p for p in self.untracked if p.name.startswith(".env") or p.suffix == ".env")
        return [path for path in named if path.is_file()]


def survey(git: Git, worktrees: Path, environment: Mapping[str, str], setup: str) -> Layout:
    """Look at the user's checkout. A setup installs for itself what is not active in the shell."""
    root = Path(git.folder).resolve()
    has_a_setup = bool(setup)
    untracked = [root / name for name in git.untracked()]
    found = list(_active_environments(environment, root))
    for path in untracked:
        is_needed = _is_used_by(setup, path) if has_a_setup else _holds_packages(path)
        if is_needed or _is_generated_by_an_install(git, path):
            found.append(path)
        if path.name == "build":  # setuptools keeps the links of a strict editable install here
            found += path.glob("__editable__.*")
    # A link in the project to an environment elsewhere is found twice. The project's name counts.
    by_real_path = {path.resolve(): path for path in found}
    own = [locations.state_folder().resolve(), worktrees.resolve()]
    others = (path for path in repository.worktrees(git) if not any(map(path.is_relative_to, own)))
    checkouts = list(dict.fromkeys([root, *others]))
    return Layout(
        root=root,
        checkouts=checkouts,
        untracked=untracked,
        dependencies=sorted(by_real_path.values()),
        has_a_setup=has_a_setup,
        worktrees=worktrees,
        variables=environment,
        build_folders=toolchains.shared_build_folders(git, environment),
    )


def is_a_python_environment(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg") or os.path.isdir(folder / "conda-meta")


def sees_the_systems_packages(environment: Path) -> bool:
    settings = read_text(environment / "pyvenv.cfg")
    return bool(re.search(r"system-site-packages\s*=\s*true", settings))


def _to_nowhere(folders: Iterable[Path]) -> Redirect:
    return Redirect(dict.fromkeys(folders, Path(os.devnull)))


def _holds_packages(path: Path) -> bool:
    return (path.name == "node_modules" and path.is_dir()) or is_a_python_environment(path)


def _is_used_by(setup: str, environment: Path) -> bool:
    """Whether the setup takes this environment for granted, as `.venv/bin/pip install` does."""
    before, uses_it, _ = setup.partition(f"{environment.name}/bin/")
    makes_it = re.search(r"(venv|virtualenv|sync)(\s|;|$)", before)
    return bool(uses_it) and not makes_it and is_a_python_environment(environment)


def _is_generated_by_an_install(git: Git, path: Path) -> bool:
    is_in_a_package = path.name in VERSION_FILES and (path.parent / "__init__.py").exists()
    return is_in_a_package and git.ask("check-ignore", "--quiet", str(path)) is not None


def _active_environments(environment: Mapping[str, str], root: Path) -> Iterator[Path]:
    """Yield the Python environment of the user's shell, if a copy of it would work.

    A conda environment outside the project has its path in compiled files, so it is left alone.
    """
    named = Path(environment.get("VIRTUAL_ENV", ""))  # Poetry and its like use it, on PATH or not
    if named.is_absolute() and (named / "pyvenv.cfg").is_file():
        yield named.resolve()
    for folder in map(Path, os.get_exec_path(environment)):
        if folder.is_absolute() and os.path.exists(folder / "python"):
            prefix = folder.parent.resolve()
            is_in_the_project = root in prefix.parents and is_a_python_environment(prefix)
            if is_in_the_project or (prefix / "pyvenv.cfg").is_file():
                yield prefix
            return
