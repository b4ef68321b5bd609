"""Find the programs that a check may start, and the folders from which its Pythons import."""

import functools
import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from subprocess import DEVNULL

from csp.checks.layout import Layout
from csp.checks.paths import is_in, links_into, script_text
from csp.checks.python import installs
from csp.protocol.errors import Refused

_PYTHON_SECONDS = 30
_ANSWER_SECONDS = 60
_CHOOSES_A_PYTHON = re.compile(r"PATH$|HOME$|PYTHON|PYENV|ASDF|MISE|CONDA|VIRTUAL_ENV")


def shared_sites(layout: Layout) -> list[Path]:
    """Return the `site-packages` that lead into a checkout, and of which no copy is made."""
    sites = site_folders(layout, "")
    return [link.parent for link in shared_links(layout, sites)]


def site_folders(layout: Layout, check: str) -> list[Path]:
    """Return the folders from which any Python that the check may start imports packages."""
    environment = layout.variables
    programs = programs_of(check, environment)
    pythons = [program for program in programs if re.fullmatch(r"python[\d.]*", program.name)]
    sites = [site for folder in layout.dependencies for site in installs.site_folders(folder)]
    for python in dict.fromkeys(pythons):
        sites += _import_path(python, environment)
    named = map(Path, environment.get("PYTHONPATH", "").split(os.pathsep))  # `pip install --target`
    targets = [path for path in named if path.is_absolute() and not is_in(path, layout.checkouts)]
    return [*(site for site in dict.fromkeys(sites) if site.name.endswith("-packages")), *targets]


def _import_path(python: Path, environment: Mapping[str, str]) -> list[Path]:
    """A goal asks many times, and a version manager's shim is slow, so an answer lasts a while."""
    variables = frozenset(item for item in environment.items() if _CHOOSES_A_PYTHON.match(item[0]))
    return _ask_for_import_path(python, variables, time.monotonic() // _ANSWER_SECONDS)


@functools.lru_cache(maxsize=32)
def _ask_for_import_path(
    python: Path, variables: frozenset[tuple[str, str]], _period: float
) -> list[Path]:
    command = [str(python), "-B", "-c", "import json, sys; print(); print(json.dumps(sys.path))"]
    try:
        line = last_line_of(command, Path("/"), {**os.environ, **dict(variables)}, _PYTHON_SECONDS)
    except subprocess.TimeoutExpired:
        raise Refused(f"{python} did not start within {_PYTHON_SECONDS} s.") from None
    # A Python that fails here cannot run a check either.
    return [Path(folder).resolve() for folder in json.loads(line or "[]") if folder]


def last_line_of(
    command: list[str], folder: Path, variables: Mapping[str, str], seconds: float
) -> str:
    """Return the last line that a command prints, or nothing if it fails."""
    try:
        output = subprocess.check_output(
            command, cwd=folder, env=variables, stdin=DEVNULL, stderr=DEVNULL, timeout=seconds
        )
    except (OSError, subprocess.CalledProcessError):
        return ""
    return os.fsdecode(output).strip().rpartition("\n")[2]


def programs_of(check: str, environment: Mapping[str, str]) -> list[Path]:
    """Return the programs that the check names, their interpreters, and the shell's Python."""
    path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path(environment)))
    words = ["python3", "python", *re.findall(r"[\w./+-]+", check)]
    names = (word for word in dict.fromkeys(words) if "/" not in word or word.startswith("/"))
    programs = [Path(found) for name in names if (found := shutil.which(name, path=path))]
    lines = (re.match(r"#! *(/\S+)", script_text(program)) for program in programs)
    return [*programs, *(Path(line[1]) for line in lines if line)]


def shared_links(layout: Layout, sites: list[Path]) -> Iterator[Path]:
    """Yield the editable installs in an environment of which no copy is made."""
    for site in sites:
        if not is_in(site, layout.dependencies):
            files = installs.link_files(site)
            yield from (file for file in files if layout.is_named_in(script_text(file)))
            yield from links_into(site, layout.checkouts)
