"""Find the user's settings for Cargo and Go that reach beyond one checkout."""

import contextlib
import os
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path

from csp.checks.paths import read_text
from csp.git.runner import Git

_CARGO_FOLDERS = {"target-dir": "CARGO_TARGET_DIR", "build-dir": "CARGO_BUILD_BUILD_DIR"}


def shared_build_folders(git: Git, variables: Mapping[str, str]) -> dict[str, Path]:
    """Return those that Cargo would use for every checkout, by the variable that overrules each.

    Cargo judges a build there by its time, and not by the folder that it was made from.
    """
    found: dict[str, Path] = {}
    for file in reversed(_cargo_settings(variables, Path(git.folder).resolve())):
        with contextlib.suppress(ValueError, KeyError, TypeError):
            table = tomllib.loads(read_text(file))["build"]
            found |= {
                name: file.parent.parent / table[key]
                for key, name in _CARGO_FOLDERS.items()
                if key in table
            }
    if other := variables.get("CARGO_BUILD_TARGET_DIR"):
        found["CARGO_TARGET_DIR"] = Path(other)
    found |= {name: Path(variables[name]) for name in _CARGO_FOLDERS.values() if name in variables}
    shared = {name: path.resolve() for name, path in found.items() if path.is_absolute()}
    return shared if shared and _has(git, "*Cargo.toml") else {}


def settings_files(git: Git, variables: Mapping[str, str], worktrees: Path) -> dict[Path, Path]:
    """Return those that hold in a worktree, each with the folder from which its paths start."""
    found: dict[Path, Path] = {}
    if _has(git, "*Cargo.toml"):
        found |= {file: file.parent.parent for file in _cargo_settings(variables, worktrees)}
    if _has(git, "*go.mod"):
        above = [] if _has(git, "go.work") else [path / "go.work" for path in worktrees.parents]
        chosen = variables.get("GOWORK", "auto") or "auto"
        files = above if chosen == "auto" else filter(Path.is_absolute, [Path(chosen)])
        found |= {file: file.parent for file in files}
    return found


def open_routes(git: Git, check: str, variables: Mapping[str, str]) -> Iterator[str]:
    """Without modules, Go takes the project's own packages from their place in GOPATH."""
    folders = (variables.get("GOPATH") or str(Path.home() / "go")).split(os.pathsep)
    is_inside = any(Path(f, "src").resolve() in Path(git.folder).resolve().parents for f in folders)
    is_off = variables.get("GO111MODULE") == "off" or "GO111MODULE=off" in check
    if is_inside and _has(git, "*.go") and (is_off or not _has(git, "*go.mod")):
        yield "Go would import its packages through GOPATH. Use Go modules"


def _cargo_settings(variables: Mapping[str, str], folder: Path) -> list[Path]:
    """Return those in or above the folder, and the user's own. The first counts most."""
    own = Path(variables.get("CARGO_HOME") or Path.home() / ".cargo")
    places = [*(parent / ".cargo" for parent in (folder, *folder.parents)), own]
    files = (place / name for place in places for name in ("config", "config.toml"))
    return list(filter(os.path.isfile, files))


def _has(git: Git, pattern: str) -> bool:
    return bool(git.names("ls-files", "--", pattern))
