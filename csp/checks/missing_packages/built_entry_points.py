"""Tell whether a branch changes scripts or plugins in a way that only a build can apply."""

import ast
import configparser
import contextlib
import re
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from csp.git.runner import Git

_KEYS = ("scripts", "gui-scripts", "entry-points", "entry_points", "entrypoints", "plugins")
_BUILD_HOOKS = "hatch_build.py pdm_build.py"
_FILE = re.compile(r"[\w./-]+")
_PROSE = re.compile(r"(?i)(readme|licen[cs]e|change|history).*|.*\.(md|rst)")


def are_changed(git: Git, base: str, commit: str, project: Path, is_copied: bool) -> bool:
    """`is_copied` means that CSP applies a static `[project]` table itself, in its own copy."""

    def declared_in(version: str) -> str:
        pieces = _declarations(lambda name: git.ask("show", f"{version}:{project / name}") or "")
        return "\n".join(pieces)

    old, new = declared_in(base), declared_in(commit)
    named = {project / name for name in _FILE.findall(new) if not _PROSE.fullmatch(name)}
    changed = map(Path, git.names("diff", "--name-only", "--no-renames", base, commit))
    if is_copied:
        old, new = (re.sub(r"(?m)^static .*\n?", "", text) for text in (old, new))
    return old != new or not named.isdisjoint(changed)


def _declarations(read: Callable[[str], str]) -> Iterator[str]:
    """Yield each piece of the manifests that says what they are, or names a file that does."""
    with contextlib.suppress(ValueError, AttributeError, TypeError):
        yield from _in_pyproject(tomllib.loads(read("pyproject.toml")))
    with contextlib.suppress(configparser.Error):
        (parser := configparser.ConfigParser(interpolation=None)).read_string(read("setup.cfg"))
        for name, section in parser.items():
            if name.endswith("entry_points"):
                yield from map(" ".join, section.items())
            elif name in ("options", "files"):
                yield from (section[key] for key in _KEYS if key in section)
    with contextlib.suppress(SyntaxError, ValueError):
        yield from _in_setup_py(ast.parse(read("setup.py")))


def _in_pyproject(tables: dict[str, Any]) -> Iterator[str]:
    project = tables.get("project", {})
    tools = tables.get("tool", {})
    yield from (f"static {key} {project[key]}" for key in _KEYS if key in project)
    of_tools = [tools.get("poetry"), tools.get("flit"), tools.get("setuptools", {}).get("dynamic")]
    yield from (f"{key} {of[key]}" for of in of_tools for key in _KEYS if key in (of or ()))
    if script_files := tools.get("setuptools", {}).get("script-files"):
        yield str(script_files)
    if dynamic := sorted(set(_KEYS).intersection(project.get("dynamic", ()))):
        yield f"{dynamic} {tools.get('hatch', {}).get('metadata')} {_BUILD_HOOKS}"


def _in_setup_py(script: ast.Module) -> Iterator[str]:
    """If they are computed, any part of the script and any module that it imports may matter."""
    nodes = list(ast.walk(script))
    text = ast.unparse(script)
    given = [node.value for node in nodes if isinstance(node, ast.keyword) and node.arg in _KEYS]
    if given or not re.search(r"entry_points|\bscripts\b|\*\*", text):
        with contextlib.suppress(ValueError, TypeError):
            yield from [repr(ast.literal_eval(value)) for value in given]
            return
    yield text
    modules = [node.name for node in nodes if isinstance(node, ast.alias)]
    modules += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    for path in (module.replace(".", "/") for module in modules):
        yield f"{path}.py {path}/__init__.py src/{path}.py src/{path}/__init__.py"
