"""Say who else may have changed a file during a turn. No I/O.

A folder does not tell who wrote to it. So a file is shared if it changed while another seat worked
there too. It is also shared if the CLI reports its tool calls, and none of those names the file.
"""

import re
from dataclasses import dataclass, field
from pathlib import PurePath

from csp.protocol.changes import SOMEONE_ELSE


@dataclass
class Authorship:
    """The evidence for one turn. Paths are from the top of the repository."""

    has_all_calls: bool  # the CLI reports each of its edits and commands
    edits: set[str] = field(default_factory=set)
    commands: list[str] = field(default_factory=list)
    overlaps: dict[str, set[str]] = field(default_factory=dict)  # the other seats, by path

    def note_overlap(self, paths: set[str], seats: set[str]) -> None:
        for path in paths:
            self.overlaps.setdefault(path, set()).update(seats)

    def others_who_may_have_changed(self, path: str) -> list[str]:
        if path in self.overlaps:
            return sorted(self.overlaps[path])
        is_named = path in self.edits or self._is_in_a_command(PurePath(path).name)
        return [SOMEONE_ELSE] if self.has_all_calls and not is_named else []

    def _is_in_a_command(self, name: str) -> bool:
        pattern = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)")
        return any(map(pattern.search, self.commands))
