"""Find the Python distributions and packages of which a repository holds the source."""

import contextlib
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from csp.checks.paths import read_text
from csp.git.runner import Git

_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py")
# What these hold is often named after a library, and is not what the project installs.
_NOT_THE_PRODUCT = frozenset(
    {"test", "tests", "testdata", "fixtures", "doc", "docs", "example", "examples", "samples"}
    | {"benchmarks", "vendor", "third_party", "setup.py", "conftest.py"}
)
# How setuptools, poetry, hatch, pdm and maturin are told of a folder other than `src`.
_SOURCE_FOLDER = re.compile(
    r"""\b(?:package[-_]dir|where|from|python-source|sources)\s*=[\s\[{"':=]*([\w./-]+)"""
)
_NAME_IN_SETUP_CFG = re.compile(r"^\[metadata\]$(?:\n(?!\[).*)*?\nname\s*[=:]\s*(\S+)", re.M)
_NAME_IN_SETUP_PY = re.compile(r"""\bsetup\(.*?\bname\s*=\s*(?:["']([\w.-]+)["']|(\w+))""", re.S)


class Package(NamedTuple):
    """An outermost package with an `__init__.py`, or a module that is in no such package."""

    project: Path  # the folder of its manifest, within the repository
    import_root: Path  # the folder that must be on Python's path, within the repository
    name: Path  # below that folder, as in `shop`, `acme/shop` or `shop.py`

    @property
    def path(self) -> Path:
        return self.import_root / self.name


@dataclass(frozen=True)
class Sources:
    root: Path
    projects: dict[str, Path]  # the folder of each distribution, by its normalized name
    packages: list[Package]
    modules: list[Path]  # all tracked `.py` files

    def modules_of(self, package: Package) -> list[Path]:
        """Return them as they are named below `site-packages`."""
        inside = (module for module in self.modules if module.is_relative_to(package.path))
        return [module.relative_to(package.import_root) for module in inside]


def find(git: Git) -> Sources:
    root = Path(git.folder).resolve()
    patterns = ("*.py", *(f"*{name}" for name in _MANIFESTS))
    tracked = [Path(name) for name in git.names("ls-files", "--", *patterns)]
    projects = {}
    import_roots = {Path(): Path(), Path("src"): Path()}
    for manifest in tracked:
        if manifest.name in _MANIFESTS and _NOT_THE_PRODUCT.isdisjoint(manifest.parent.parts):
            folder = manifest.parent
            text = read_text(root / manifest)
            if name := _name_in(manifest.name, text):
                projects[normalized(name)] = folder
            for inner in (".", "src", *_SOURCE_FOLDER.findall(text)):
                if not is_a_package(root / folder / inner) or inner == ".":
                    import_roots[folder / inner] = folder
    modules = [path for path in tracked if path.suffix == ".py"]
    packages = list(dict.fromkeys(_packages(root, modules, import_roots)))
    return Sources(root, projects, packages, modules)


def normalized(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def is_a_package(folder: Path) -> bool:
    """A namespace is none, even with an `__init__.py`: several distributions share it."""
    marker = folder / "__init__.py"
    return marker.is_file() and not re.search("extend_path|declare_namespace", read_text(marker))


def _packages(root: Path, modules: list[Path], import_roots: dict[Path, Path]) -> Iterator[Package]:
    marked = {module.parent for module in modules if module.name == "__init__.py"}
    regular = {folder for folder in marked if is_a_package(root / folder)}
    for module in modules:
        import_root = next(folder for folder in module.parents if folder in import_roots)
        inner = module.relative_to(import_root)
        outermost = (name for name in reversed(inner.parents[:-1]) if import_root / name in regular)
        name = next(outermost, inner)
        if name.name != "__init__.py" and _NOT_THE_PRODUCT.isdisjoint(name.parts):
            yield Package(import_roots[import_root], import_root, name)


def _name_in(manifest: str, text: str) -> str:
    """Return nothing for a name that is computed. Such a project is known by its packages."""
    if manifest == "setup.cfg":
        return found[1] if (found := _NAME_IN_SETUP_CFG.search(text)) else ""
    if manifest == "setup.py":
        if (found := _NAME_IN_SETUP_PY.search(text)) and found[2]:
            found = re.search(rf"""^{found[2]}\s*=\s*["']([\w.-]+)["']""", text, re.M)
        return found[1] if found else ""
    with contextlib.suppress(tomllib.TOMLDecodeError, KeyError, TypeError, AttributeError):
        tables = tomllib.loads(text)
        return str(tables.get("project", {}).get("name") or tables["tool"]["poetry"]["name"])
    return ""
