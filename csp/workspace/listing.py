"""Which files a folder has, as git sees it, whether or not git is there."""

import contextlib
import functools
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

IGNORE_FILE = ".gitignore"

_SECRET = re.compile(
    r"""(?:^|/)(?:
        (?:\.ssh|\.gnupg|\.aws|\.kube|\.docker|\.?secrets)/(?!.*\.(?:py|[jt]sx?|go|rs|md)\Z).*
      | \.env(?:[.-](?!(?:.*\.)?(?:example|sample|template|dist)\Z)[^/]*)?
      | [._]netrc | \.(?:envrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|dev\.vars)
      | id_(?:rsa|dsa|ecdsa|ed25519)(?:_[^/.]*)?
      | \.?(?:secrets?|credentials?)(?:\.(?:json|ya?ml|toml|ini|txt|xml|properties))?
      | (?:client_secret|service[-_]account)[^/]*\.json | kubeconfig
      | [^/]*\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|tfvars|tfstate(?:\.backup)?)
    )\Z""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def is_secret(path: str) -> bool:
    """Whether its name says that it holds keys."""
    return _SECRET.search(path) is not None


def files_under(root: Path) -> list[str]:
    """Return the regular files that are not ignored, sorted. No symlink is followed or listed."""
    return sorted(path for path, entry in Listing(root).walk() if not entry.is_dir())


@dataclass(frozen=True)
class _Rules:
    """One ignore file. Its last pattern that matches decides, so they are tried in reverse."""

    folder: str  # from the repository's top, with a closing slash
    patterns: re.Pattern[str]


class Listing:
    """Reads each ignore file once, so make a new one to see a change."""

    def __init__(self, root: Path) -> None:
        self._root = os.path.join(root := root.resolve(), "")
        self._rules: dict[str, tuple[_Rules, ...]] = {}
        self._prefix, self._inherited = _inherited(root)

    def walk(
        self, enters: Callable[[str], bool] = lambda folder: True
    ) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Yield each folder and regular file, in no order. A folder's path ends with a slash."""
        folders = [""]
        while folders:
            if enters(folder := folders.pop()):
                for path, entry in self._children(folder):
                    if path.endswith("/"):
                        folders.append(path)
                    yield path, entry

    def _children(self, folder: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
        try:
            entries = list(os.scandir(self._root + folder))
        except OSError:  # it is gone, or not ours to read
            return
        rules = self._rules_in(folder)
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            path = folder + entry.name + ("/" if is_folder else "")
            is_regular = is_folder or entry.is_file(follow_symlinks=False)
            if is_regular and entry.name != ".git" and not _ignores(rules, self._prefix + path):
                yield path, entry

    def _rules_in(self, folder: str) -> tuple[_Rules, ...]:
        if folder not in self._rules:
            parent = folder[: folder.rfind("/", 0, -1) + 1]
            outer = self._rules_in(parent) if folder else self._inherited
            own = _read(self._root + folder + IGNORE_FILE, self._prefix + folder)
            self._rules[folder] = own + outer
        return self._rules[folder]


def _inherited(root: Path) -> tuple[str, tuple[_Rules, ...]]:
    """Return the way down from the repository's top, and the rules that are met on it."""
    top = next((path for path in (root, *root.parents) if (path / ".git").exists()), root)
    prefix, rules = "", _read(f"{top}/.git/info/exclude", "")
    for name in root.relative_to(top).parts:
        rules = _read(f"{top}/{prefix}{IGNORE_FILE}", prefix) + rules
        if _ignores(rules, prefix := f"{prefix}{name}/"):
            return "", ()  # whoever names an ignored folder means to look into it
    return prefix, rules


def _ignores(rules: tuple[_Rules, ...], path: str) -> bool:
    for file in rules:
        if found := file.patterns.match(path[len(file.folder) :]):
            return (found.lastgroup or "").startswith("ignore")
    return False


def _read(path: str, folder: str) -> tuple[_Rules, ...]:
    if not os.path.isfile(path) or os.path.islink(path):  # git follows no such link either
        return ()
    try:
        patterns = _compile(Path(path).read_bytes())
    except OSError:
        return ()
    return (_Rules(folder, patterns),) if patterns.pattern else ()


@functools.lru_cache(256)
def _compile(data: bytes) -> re.Pattern[str]:
    choices = []
    for number, line in enumerate(re.split("\r?\n", os.fsdecode(data).removeprefix("\ufeff"))):
        with contextlib.suppress(ValueError, re.error):  # git passes over a broken pattern too
            regex, ignores = GitIgnoreSpecPattern.pattern_to_regex(
                re.sub(r"/\*\*/\Z", "/**/*/", line)
            )
            if regex is not None:
                choice = f"(?P<{'ignore' if ignores else 'keep'}{number}>{_of_one_entry(regex)})"
                choices.append(re.compile(choice).pattern)
    return re.compile("|".join(reversed(choices)), re.DOTALL)


def _of_one_entry(regex: str) -> str:
    """pathspec also matches all below a folder. Git judges each entry, which `!` relies on."""
    regex = regex.replace("(?P<ps_d>/)", r"/\Z") + ("." if regex.endswith("/") else "")
    return regex if regex.startswith("^") else ".*" + regex
