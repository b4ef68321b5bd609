"""Find the programs that `cargo install` or `go install` has built from this project."""

import contextlib
import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path

from csp.checks.paths import read_text
from csp.git.runner import Git


def find(git: Git, variables: Mapping[str, str]) -> dict[Path, str]:
    """Return each with its tool. Its package or module counts, wherever it was built from."""
    roots = [variables.get("CARGO_INSTALL_ROOT"), variables.get("CARGO_HOME") or "~/.cargo"]
    roots += (variables.get("GOPATH") or "~/go").split(os.pathsep)
    named = [*os.get_exec_path(variables), variables.get("GOBIN", "")]
    named += (f"{root}/bin" for root in roots if root)
    folders = [Path(path) for path in map(os.path.expanduser, named) if os.path.isabs(path)]
    found = dict.fromkeys(_of_cargo(git, folders), "cargo")
    found |= dict.fromkeys(_of_go(git, folders), "go")
    return {path: tool for path, tool in found.items() if os.path.isfile(path)}


def _of_cargo(git: Git, folders: list[Path]) -> Iterator[Path]:
    packages = set()
    for name in git.names("ls-files", "--", ":(glob)**/Cargo.toml"):
        with contextlib.suppress(ValueError, KeyError, TypeError):
            packages.add(tomllib.loads(read_text(Path(git.folder, name)))["package"]["name"])
    for folder in folders if packages else ():
        with contextlib.suppress(ValueError, KeyError):
            installs = json.loads(read_text(folder.parent / ".crates2.json"))["installs"]
            for key in (key for key in installs if key.split()[0] in packages):
                yield from (folder / name for name in installs[key]["bins"])


def _of_go(git: Git, folders: list[Path]) -> Iterator[Path]:
    """A program is named after its package's folder, or its module. It holds that module's path."""
    manifests = git.names("ls-files", "--", ":(glob)**/go.mod")
    texts = "\n".join(read_text(Path(git.folder, name)) for name in manifests)
    if not (modules := re.findall(r'(?m)^\s*module\s+"?([^\s"]+)', texts)):
        return
    sources = [*git.names("ls-files", "--", "*.go"), *(f"{module}/" for module in modules)]
    names = {part for source in sources for part in source.split("/")[-3:-1]}  # as in `tool/v2/`
    for program in filter(os.path.isfile, {folder / name for folder in folders for name in names}):
        with contextlib.suppress(OSError):
            built = re.search(rb"path\t[^\n]+\nmod\t([^\t\n]+)\t", program.read_bytes())
            if built and os.fsdecode(built[1]) in modules:
                yield program
