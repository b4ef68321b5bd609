"""Read the versions of packages that a Python or Node manifest, or a lock file, asks for."""

import configparser
import contextlib
import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any, NamedTuple

from packaging import requirements
from packaging.specifiers import SpecifierSet

from csp.checks.python.sources import normalized

OF_A_PYTHON_PROJECT = ("pyproject.toml", "setup.cfg", "setup.py", "Pipfile")
PYTHON_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock")
LISTS = ("*requirements*.txt", "*requirements*.in", "*constraints*.txt")
_NAME = r"((?:@[\w.-]+/)?[\w.-]+)"
_NODE_LOCKS_AS_TEXT = {
    "yarn.lock": rf'(?m)^"?{_NAME}@.*:\n\s+version:? "?([^"\s]+)',
    "pnpm-lock.yaml": rf"(?m)^  '?/?{_NAME}[@/](\d[^:('_\s]*)",
    "bun.lock": rf'\["{_NAME}@(\d[^"]*)"',
}
NODE_LOCKS = ("package-lock.json", "npm-shrinkwrap.json", *_NODE_LOCKS_AS_TEXT)
_TABLE = re.compile(r"[dD]ependenc|packages$|_requires?$")
_IN_SETUP_PY = re.compile(r"""(?i)requires?\w*\s*=\s*[\[({]((?:"[^"]*"|'[^']*'|[^=)])*)""")
_COMPARATOR = re.compile(r"(\^|~>?|[<>]=?|=|)v?((?:\d+|[xX*])(?:\.(?:\d+|[xX*]))*)(-[\w.-]+)?")
_UNREADABLE = (ValueError, TypeError, AttributeError, KeyError, configparser.Error)


class Requirement(NamedTuple):
    name: str
    text: str  # for a Python package, as pip takes it
    ranges: tuple[str, ...] | None  # PEP 440, of which one must hold. None for a URL or a tag
    may_be_absent: bool = False  # as in a lock file, which has the packages of every system

    def allows(self, version: str) -> bool:
        with contextlib.suppress(ValueError):
            ranges = map(SpecifierSet, self.ranges or ())
            return any(not each or each.contains(version, prereleases=True) for each in ranges)
        return False


def is_for_node(path: PurePath) -> bool:
    return path.name in ("package.json", *NODE_LOCKS)


def read(path: PurePath, text: str) -> set[Requirement]:
    """Return nothing for a file that cannot be read: the check's own output then says more."""
    with contextlib.suppress(*_UNREADABLE):
        if path.name in (*PYTHON_LOCKS, *NODE_LOCKS):
            return _pinned(_in_a_lock_file(path.name, text), is_for_node(path))
        if path.name == "package.json":
            return set(_in_package_json(json.loads(text)))
        found = filter(None, map(for_python, _python_lines(path.name, text)))
        return {each._replace(may_be_absent="constraints" in path.name) for each in found}
    return set()


def for_python(line: str) -> Requirement | None:
    """Return None for an option, or for a path in the project."""
    try:
        parsed = requirements.Requirement(line)
    except ValueError:
        is_remote = re.match(r"(-e\s*|--editable[\s=]+)?(?!file:)[\w+]+://", line)
        return Requirement(line, line, None) if is_remote else None
    ranges = None if parsed.url else (str(parsed.specifier),)
    return Requirement(normalized(parsed.name), line, ranges)


def _python_lines(name: str, text: str) -> Iterable[str]:
    if name in ("pyproject.toml", "Pipfile"):
        tables = tomllib.loads(text)
        tools = tables.pop("tool", {})
        return _in_tables([tables, *(tools.get(tool) for tool in ("poetry", "pdm", "uv"))])
    if name == "setup.py":
        strings = re.findall(r"""(["'])(.*?)\1(:?)""", "".join(_IN_SETUP_PY.findall(text)))
        return [string for _, string, is_a_key in strings if not is_a_key]
    if name == "setup.cfg":
        (parser := configparser.ConfigParser(interpolation=None)).read_string(text)
        extras = "options.extras_require"
        lines = parser[extras].values() if extras in parser else []
        text = "\n".join([parser.get("options", "install_requires", fallback=""), *lines])
    return [re.sub(r"(^|\s)(#|--hash).*|\\$", "", line).strip() for line in text.splitlines()]


def _in_tables(value: Any, is_a_requirement: bool = False) -> Iterator[str]:
    if isinstance(value, str) and is_a_requirement:
        yield value
    for item in value if isinstance(value, list) else ():
        if not (is_a_requirement and isinstance(item, dict)):  # such as `include-group`
            yield from _in_tables(item, is_a_requirement)
    for key, item in value.items() if isinstance(value, dict) else ():
        if not is_a_requirement or isinstance(item, list):
            yield from _in_tables(item, is_a_requirement or bool(_TABLE.search(key)))
        elif key != "python":
            yield _as_for_pip(key, item if isinstance(item, dict) else {"version": item})


def _as_for_pip(name: str, entry: dict[str, Any]) -> str:
    """Convert an entry of Poetry or Pipenv."""
    if url := entry.get("git") or entry.get("url"):
        return f"{name} @ {url}#{entry.get('rev') or entry.get('tag') or entry.get('ref', '')}"
    version = str(entry.get("version", "*")).replace(" ", "")
    parts = [
        _comparator(part) if re.match(r"\^|~\d|\*", part) else re.sub(r"^=?(?=\d)", "==", part)
        for part in version.rpartition("|")[2].split(",")
    ]
    extras = f"[{','.join(entry['extras'])}]" if entry.get("extras") else ""
    marker = f"; {entry['markers']}" if "markers" in entry else ""
    return f"{name}{extras}{','.join(parts)}{marker}"


def _in_package_json(manifest: dict[str, Any]) -> Iterator[Requirement]:
    for table, entries in manifest.items():
        if re.search("ependencies$|^overrides$|^resolutions$", table) and isinstance(entries, dict):
            may_be_absent = table not in ("dependencies", "devDependencies")
            for name, wanted in entries.items():
                if isinstance(wanted, str):
                    yield Requirement(name, f"{name}@{wanted}", _npm_ranges(wanted), may_be_absent)


def _npm_ranges(written: str) -> tuple[str, ...] | None:
    if re.match(r"workspace:|file:|link:|\.{0,2}/", written):
        return ("",)
    written = re.sub(r"(\S+) - (\S+)", r">=\1 <=\2", re.sub(r"^npm:.+@", "", written))
    choices = [re.sub(r"([<>=~^])\s+", r"\1", choice).split() for choice in written.split("||")]
    if not all(_COMPARATOR.fullmatch(word) for words in choices for word in words):
        return None
    return tuple(",".join(map(_comparator, words)) for words in choices)


def _comparator(word: str) -> str:
    """Convert one such as `^1.2`, `~1.2.3` or `1.x` to PEP 440."""
    if not (match := _COMPARATOR.fullmatch(word)):
        return word
    sign = match[1]
    numbers = [int(part) for part in match[2].split(".") if part.isdigit()]
    if not numbers:
        return ""
    version = ".".join(map(str, numbers)) + (match[3] or "")
    if sign in (">=", "<") or (len(numbers) > 2 and sign in (">", "<=")):
        return sign + version
    if len(numbers) > 2 and sign in ("", "="):
        return f"==={version}"
    fixed = 2 if sign.startswith("~") else len(numbers)
    if sign == "^":
        fixed = next((place for place, number in enumerate(numbers, 1) if number), fixed)
    *start, last = numbers[:fixed]
    above = ".".join(map(str, [*start, last + 1]))
    return {">": f">={above}", "<=": f"<{above}"}.get(sign, f">={version},<{above}")


def _in_a_lock_file(name: str, text: str) -> list[tuple[str, str]]:
    if name in _NODE_LOCKS_AS_TEXT:
        return re.findall(_NODE_LOCKS_AS_TEXT[name], text)
    if name in NODE_LOCKS:
        return list(_in_npms_lock_file(json.loads(text)))
    if name == "Pipfile.lock":
        entries = [entry for table in json.loads(text).values() for entry in table.items()]
        pinned = [(key, each) for key, each in entries if isinstance(each, dict)]
        return [(key, each["version"].lstrip("=")) for key, each in pinned if "version" in each]
    tables = tomllib.loads(text)
    packages = tables.get("package") or tables.get("packages", [])
    return [(each["name"], each["version"]) for each in packages if "version" in each]


def _in_npms_lock_file(table: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Its first format has nested `dependencies`. Later ones have `packages`, by their paths."""
    for key, entry in table.get("packages", table.get("dependencies", {})).items():
        if isinstance(entry, dict) and "version" in entry:
            yield key.rpartition("node_modules/")[2], entry["version"]
            yield from _in_npms_lock_file(entry)


def _pinned(pins: list[tuple[str, str]], is_for_node: bool) -> set[Requirement]:
    versions: dict[str, list[str]] = {}
    for name, version in sorted(set(pins)):
        if name and version[:1].isdigit():
            versions.setdefault(name if is_for_node else normalized(name), []).append(version)
    between, sign = ("@", "===") if is_for_node else ("==", "==")
    return {
        Requirement(name, f"{name}{between}{each[-1]}", tuple(sign + v for v in each), True)
        for name, each in versions.items()
    }
