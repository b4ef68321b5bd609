"""Find the virtual environment that Poetry, Pipenv or PDM keeps for the user's checkout.

They choose it by the project's path, so in a worktree they would begin with an empty one. All three
use the one in VIRTUAL_ENV instead, if that is set. Hatch fills a new one by itself.
"""

import functools
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from csp.checks.paths import read_text
from csp.checks.python.search_path import last_line_of
from csp.git.runner import Git
from csp.protocol.errors import Refused
from csp.protocol.goals import GoalInput

INSTALL = {"poetry": "poetry install", "pipenv": "pipenv install --dev", "pdm": "pdm install"}
# With any of these, the tool would ignore VIRTUAL_ENV.
_OVERRULING = ("PIPENV_ACTIVE", "PIPENV_IGNORE_VIRTUALENVS", "PDM_IGNORE_ACTIVE_VENV")
_ENTERED = re.compile(r"""(?:\bcd|-[CPp]|--directory|--project)[ =]+["']?([\w./-]+)""")
_SECONDS = 60


class ManagedProject(NamedTuple):
    tool: str
    folder: Path
    environment: Path | None


def tool_of(folder: Path) -> str:
    """Return the one that manages the project in this folder, or nothing."""
    if (folder / ".pdm-python").exists() or (folder / "pdm.lock").exists():
        return "pdm"
    if (folder / "poetry.lock").exists() or "[tool.poetry" in read_text(folder / "pyproject.toml"):
        return "poetry"
    return "pipenv" if (folder / "Pipfile").exists() else ""


def with_its_environment(brief: GoalInput, variables: Mapping[str, str]) -> dict[str, str]:
    """Return the variables with VIRTUAL_ENV set to it, if it lies outside the project."""
    projects = _projects(brief, variables)
    if len(projects) != 1 or not (environment := projects[0].environment):
        return dict(variables)
    if environment == projects[0].folder / ".venv":  # they find the worktree's copy by that name
        return dict(variables)
    kept = {name: value for name, value in variables.items() if name not in _OVERRULING}
    return kept | {"VIRTUAL_ENV": str(environment)}


def problems(brief: GoalInput, check: str, variables: Mapping[str, str]) -> Iterator[str]:
    """Yield why the check would not find its packages or the branch's code, with the fix."""
    folder = _folder_of(brief)
    commands = f"{brief.setup}\n{check}"
    settings = read_text(folder / "pyproject.toml") + read_text(folder / "hatch.toml")
    installs_a_copy = re.search(r"(?m)^dev-mode\s*=\s*false", settings)
    if installs_a_copy and re.search(r"\bhatch\b", check) and "hatch env " not in commands:
        yield "Hatch would keep an old copy of the project. Add --setup 'hatch env prune'."
    projects = _projects(brief, variables)
    without_packages = [
        project
        for project in projects
        if not brief.setup
        and re.search(rf"\b{project.tool}\b.*\brun\b", check)
        and not re.search(rf"\b{project.tool}\b.*\b(install|sync)\b", check)
        and project.environment != project.folder / ".venv"
        and (len(projects) > 1 or _lacks_an_environment(project, variables))
    ]
    if without_packages:
        setup = " && ".join(in_folder(INSTALL[p.tool], p.folder, folder) for p in without_packages)
        tool = without_packages[0].tool
        yield f"In a worktree, {tool} would have no packages. Add --setup {shlex.quote(setup)}."


def in_folder(command: str, folder: Path, start: Path) -> str:
    """Return the command for a shell that is in `start`, and is to stay there."""
    way = os.path.relpath(folder, start)
    return command if folder == start else f"(cd {shlex.quote(way)} && {command})"


def _projects(brief: GoalInput, variables: Mapping[str, str]) -> list[ManagedProject]:
    """Return those that the check names, or the one around its folder, or the only one."""
    root = Path(brief.checkout.root).resolve()
    start = _folder_of(brief)
    listed = _manifests(root, brief.checkout.head)
    folders = sorted(filter(tool_of, {(root / name).parent for name in listed}), reverse=True)
    entered = _ENTERED.findall(brief.check)
    named = [folder for folder in folders if folder in {(start / w).resolve() for w in entered}]
    around = [folder for folder in folders if start.is_relative_to(folder)][:1]
    chosen = sorted(named) or around or (folders if len(folders) == 1 else [])
    return [ManagedProject(tool_of(f), f, _environment_of(f, brief, variables)) for f in chosen]


@functools.lru_cache(maxsize=64)
def _manifests(root: Path, _commit: str) -> list[str]:
    return Git(str(root)).names("ls-files", "--", "*pyproject.toml", "*Pipfile")


def _environment_of(folder: Path, brief: GoalInput, variables: Mapping[str, str]) -> Path | None:
    if (tool := tool_of(folder)) == "pdm":  # asking it could make an environment in the checkout
        python = read_text(folder / ".pdm-python").strip()
        answer = str(Path(python).parent.parent) if python else variables.get("VIRTUAL_ENV", "")
    else:
        words = ("poetry", "env", "info", "--path") if tool == "poetry" else ("pipenv", "--venv")
        try:
            answer = _ask_once(words, folder, tuple(variables.items()), brief.id)
        except LookupError:
            answer = ""
    found = (path for path in (Path(answer), folder / ".venv") if path.is_absolute())
    return next((path for path in found if (path / "pyvenv.cfg").is_file()), None)


def _lacks_an_environment(project: ManagedProject, variables: Mapping[str, str]) -> bool:
    """A tool can also be told to use a Python outside any virtual environment, such as conda's."""
    if project.environment or variables.get("CONDA_PREFIX"):
        return False
    if project.tool == "poetry":
        words = ("poetry", "config", "virtualenvs.create")
        return _ask(words, project.folder, variables) == "true"
    uses_another = (project.folder / ".pdm-python").exists()
    return not uses_another or (project.folder / "__pypackages__").exists()


@functools.lru_cache(maxsize=64)
def _ask_once(
    words: tuple[str, ...], folder: Path, variables: tuple[tuple[str, str], ...], _goal: str
) -> str:
    """These tools take a second to start. A failure is not kept: the user may yet install."""
    if not (answer := _ask(words, folder, dict(variables))):
        raise LookupError
    return answer


def _ask(words: tuple[str, ...], folder: Path, variables: Mapping[str, str]) -> str:
    """Return the last line that it prints, or nothing if it fails."""
    if not (program := shutil.which(words[0], path=variables.get("PATH"))):
        return ""
    try:
        return last_line_of([program, *words[1:]], folder, variables, _SECONDS)
    except subprocess.TimeoutExpired:
        raise Refused(f"`{shlex.join(words)}` timed out after {_SECONDS} s in {folder}.") from None


def _folder_of(brief: GoalInput) -> Path:
    return Path(brief.checkout.root, brief.checkout.subfolder).resolve()
