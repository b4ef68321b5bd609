"""Find the scripts and build files that name the user's checkout.

That refuses a goal before its first turn, and finds a build that would open nothing there.
"""

import fnmatch
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from csp.checks import setup_inputs, toolchains
from csp.checks.layout import Layout
from csp.checks.paths import is_in, script_text
from csp.git.runner import Git

# A tool reads these in the folder that it is given, so a command need not name them.
_BUILD_FILES = """
    [Mm]akefile GNUmakefile *.mk [Jj]ustfile Taskfile.y*ml build.ninja CMakeLists.txt CMakeCache.txt
    *.cmake Cargo.toml go.mod go.work package.json *.sh *.bash *.bats
"""
_OBEYED = re.compile("|".join(map(fnmatch.translate, _BUILD_FILES.split())))
_OUTPUT = (".log", ".out", ".xml", ".html", ".info", ".md")  # of an earlier run, or prose
_EXECUTABLE = "100755"  # its mode in git
_FILE_VARIABLES = ("MAKEFILES", "BASH_ENV", "CMAKE_TOOLCHAIN_FILE", "BUNDLE_GEMFILE")
_COMMENT = re.compile(r"(?m)^\s*(#(?!include)|//).*")
_WORD = re.compile(r"[\w./~+-]+")


def in_a_tree(layout: Layout, tree: Path, check: str, folder: Path) -> Iterator[str]:
    """Yield a problem for each that the checkout or a worktree has. `folder` is the goal's own."""
    git, named = Git(str(tree)), _named_in(check, layout, tree / folder.relative_to(layout.root))
    found = [
        tree / name
        for facts, _, name in (entry.partition("\t") for entry in git.names("ls-files", "--stage"))
        if _is_obeyed(name)
        or tree / name in named
        or (facts.startswith(_EXECUTABLE) and script_text(tree / name).startswith("#!"))
    ]
    for script in (path for path in found if not path.name.startswith(".env")):
        name, text = str(script.relative_to(tree)), _code_of(script, layout)
        if setup_inputs.names_code(layout, text):
            yield f"{name} names it. Make that path relative"
        elif layout.names_a_build_folder(text):
            yield f"{name} names the folder of your own builds. Have it use $CARGO_TARGET_DIR"


def outside(layout: Layout, command: str, folder: Path, others: Iterable[Path]) -> Iterator[str]:
    """Yield a problem for each that lies elsewhere, and that the command or its tools would use."""
    variables = (layout.variables.get(name, "") for name in _FILE_VARIABLES)
    named = [*others, *(Path(value) for value in variables if os.path.isabs(value))]
    for path in _named_in(command, layout, folder):
        is_above = any(checkout.is_relative_to(path) for checkout in layout.checkouts)
        named += [path] if is_above else [path, *_build_files_in(path)]
    starts = {script: script.parent for script in named}
    starts |= toolchains.settings_files(Git(str(layout.root)), layout.variables, layout.worktrees)
    for script, start in starts.items():
        is_redirected = is_in(script.parent, [*layout.checkouts, *layout.dependencies])
        if not is_redirected and setup_inputs.names_code(layout, _code_of(script, layout, start)):
            yield f"{script} names it. Take that path out, or pass the project's folder to it"


def of_a_setup(layout: Layout, setup: str, folder: Path) -> Iterator[str]:
    """Yield a problem for each file that the setup names, and that names the code in turn."""
    for script in _named_in(setup, layout, folder):
        is_a_script = not script.name.startswith(".env") and "site-packages" not in script.parts
        if is_a_script and setup_inputs.names_code(layout, _code_of(script, layout)):
            yield f"{script} takes tracked files from it. Make that path relative"


def _code_of(script: Path, layout: Layout, start: Path | None = None) -> str:
    """Return its text without comments, and with each path to the checkout as a full path.

    With `start`, that includes relative ones: from that folder, or as in `$here/../project`.
    """
    text = layout.spelled_out(_COMMENT.sub("", script_text(script)))
    if start:
        way = os.path.relpath(layout.root, start.resolve())
        # A bare name is a path only in quotes, or where a folder is entered.
        before = "" if "/" in way else r'(?:\./|(?<=")|(?<=cd )|(?<=-C ))'
        direct = rf"(?<![\w./-]){before}(\./)?{re.escape(way)}"
        upward = rf"[^\s=:;(]*\.\./{re.escape(layout.root.name)}"
        text = re.sub(rf"(?:{direct}|{upward})(?![\w.-])", lambda _: str(layout.root), text)
    return text


def _named_in(command: str, layout: Layout, folder: Path) -> list[Path]:
    words = dict.fromkeys(_WORD.findall(layout.spelled_out(command, anywhere=True)))
    paths = (Path(os.path.normpath(folder / word)) for word in words)
    return [p for p in paths if os.path.exists(p) and p.suffix not in _OUTPUT and p.name != ".git"]


def _is_obeyed(name: str) -> bool:
    return bool(_OBEYED.match(os.path.basename(name)))


def _build_files_in(folder: Path) -> list[Path]:
    names = os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []
    return [folder / name for name in sorted(names) if _is_obeyed(name)]
