"""The `CSP.md` files that every seat is given: the user's, the project's and the room's."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from csp.config import csp_toml
from csp.memory import project_files
from csp.protocol.errors import CspError
from csp.storage import files, home, locations

FILE_NAME = "CSP.md"
MAX_BYTES = 48 * 1024  # some CLIs take them as one argument, of which Linux allows 128 KiB

_INCLUDE = re.compile(r"\s{0,3}@(\S+)\s*")
_FENCE = re.compile(r"\s{0,3}(`{3,}|~{3,})")
_MAX_INCLUDES = 100


class InstructionText(NamedTuple):
    text: str
    problems: list[str]


class Instructions:
    """Reads the `CSP.md` files each time, so that an edit counts from the next prompt."""

    def __init__(self, room_folder: Path | None = None, mask: Callable[[str], str] = str) -> None:
        self._mask = mask
        self._room_folder = room_folder

    def read(self) -> InstructionText:
        texts: list[str] = []
        problems: list[str] = []
        project = home.project_root()
        folders = {"your user": locations.config_folder(), "this project": project}
        if self._room_folder:
            folders["this room"] = self._room_folder
        for owner, folder in folders.items():
            # A project may be a stranger's. The user's own file may well be a link to elsewhere.
            reader = _Reader(folder, problems, is_confined=folder is project)
            text = reader.text_of(path).strip() if (path := _file_in(folder)) else ""
            if len("".join([*texts, text]).encode()) > MAX_BYTES:
                problems.append(f"{path} is left out: the total limit is {MAX_BYTES >> 10} KiB.")
            elif text:
                texts.append(f"Instructions of {owner}:\n{text}")
        return InstructionText(self._mask("\n\n".join(texts)), problems)

    def persona_of(self, seat: str) -> str:
        try:
            return self._mask(csp_toml.load().seat(seat).persona.strip())
        except (CspError, OSError):  # the command that added the seat has reported it
            return ""


def _file_in(folder: Path) -> Path | None:
    return path if (path := project_files.in_any_case(folder / FILE_NAME)).is_file() else None


class _Reader:
    def __init__(self, root: Path, problems: list[str], is_confined: bool) -> None:
        self._root = root
        self._problems = problems
        self._is_confined = is_confined
        self._seen: set[Path] = set()

    def text_of(self, path: Path) -> str:
        try:
            return self._expanded(path)
        except (CspError, OSError, ValueError, RuntimeError) as error:
            self._problems.append(f"{path} is left out: {getattr(error, 'strerror', error)}.")
            return ""

    def _expanded(self, path: Path) -> str:
        real = path.resolve()
        if self._is_confined and not project_files.is_inside(real, self._root):
            raise CspError("it is outside the project")
        if not real.is_file():
            raise CspError("it is not a file")
        if real in self._seen:
            return ""  # once is enough, which also ends a circle
        if len(self._seen) > _MAX_INCLUDES:
            raise CspError(f"{_MAX_INCLUDES} files are included already")
        self._seen.add(real)
        lines = []
        fence = ""
        for line in files.read_settings(real).replace("\0", "").split("\n"):
            if (mark := _FENCE.match(line)) and mark[1].startswith(fence):
                fence = "" if fence else mark[1]
            named = None if fence else _INCLUDE.fullmatch(line)
            if named and (re.search("[./]", named[1]) or (path.parent / named[1]).is_file()):
                lines.append(self.text_of(path.parent / Path(named[1]).expanduser()).strip())
            else:
                lines.append(line)
        return "\n".join(lines)
