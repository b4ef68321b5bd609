"""Tell where a path leads, redirect the paths in a text, and read files that may be missing."""

import contextlib
import os
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

_MAX_SCRIPT_BYTES = 64 * 1024
_NOT_AFTER_A_NAME = r"(?:(?<=file://)|(?<=-[IL])|(?<![\w./~-]))"
_END_OF_A_NAME = r"""(?![^\s/:;,&|<>"'`)\]}])"""
_ANY_PATH = r"""(?:/[^\s/:;,&|<>"'`)\]}]+)+"""
_REST_OF_A_PATH = re.compile(r"""(?:[^\s:;&|<>"'`)]|["'](?=/)|(?<=/)["'](?=[\w.*$]))*""")


def is_in(path: Path | None, folders: Collection[Path]) -> bool:
    real = path and Path(os.path.realpath(path))
    return any(real and real.is_relative_to(folder.resolve()) for folder in folders)


def links_into(folder: Path, targets: Collection[Path]) -> list[Path]:
    with contextlib.suppress(OSError):
        links = (Path(entry.path) for entry in os.scandir(folder) if entry.is_symlink())
        return [link for link in links if is_in(link, targets)]
    return []


def read_text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text(errors="replace")
    return ""


def content_of(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def script_text(path: Path) -> str:
    """Return the start of a text file, and nothing for a compiled program, a pipe or a device."""
    if os.path.isfile(path):
        with contextlib.suppress(OSError), path.open("rb") as file:
            data = file.read(_MAX_SCRIPT_BYTES)
            return "" if b"\0" in data else os.fsdecode(data)
    return ""


class Redirect:
    """Maps folders to folders. The longest match counts, so an inner one can map to itself."""

    def __init__(self, folders: Mapping[Path, Path]) -> None:
        self._folders = {str(old): str(new) for old, new in folders.items()}
        known = "|".join(map(re.escape, sorted(self._folders, key=len, reverse=True)))
        self._pattern = re.compile(
            rf"{_NOT_AFTER_A_NAME}(?:(?P<known>{known}){_END_OF_A_NAME}|(?P<other>{_ANY_PATH}))"
        )

    def text(self, text: str, stays: Callable[[str], bool] = lambda _: False) -> str:
        """Leave each path as it is for which `stays` is true."""

        def replace(match: re.Match[str]) -> str:
            new = self._folders.get(match["known"]) or self._through_links(match["other"])
            if new == match[0]:
                return new
            rest = _REST_OF_A_PATH.match(text, match.end())
            whole = match[0] + re.sub("[\"']", "", rest[0] if rest else "")
            return match[0] if stays(whole) else new

        return self._pattern.sub(replace, text)

    def _through_links(self, written: str) -> str:
        """Redirect a path that reaches one of the folders by a symbolic link or by `..`."""
        path = Path(written)
        for parent in reversed([path, *path.parents]):
            real = Path(os.path.realpath(parent))
            if any(real.is_relative_to(old) for old, new in self._folders.items() if old != new):
                whole = os.path.normpath(real / path.relative_to(parent))
                redirected = self._redirected(Path(whole))
                return written if redirected == whole else redirected
        return written

    def _redirected(self, path: Path) -> str:
        for folder in (path, *path.parents):
            if new := self._folders.get(str(folder)):
                return str(new / path.relative_to(folder))
        return str(path)
