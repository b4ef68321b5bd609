"""Say who else may have changed a file during a turn. No I/O.

A folder does not tell who wrote to it. So a file is shared if it changed while another seat worked
there too. It is also shared if the CLI reports its tool calls, and none of those names the file.
"""

import re
from dataclasses import dataclass, field
from pathlib import PurePath

from csp.protocol.changes import SOMEONE_ELSE

_LEADING_DOTS = re.compile(r"^(\.\.?/)+")


@dataclass
class Authorship:
    """The evidence for one turn. Paths are from the top of the repository."""

    has_all_calls: bool  # the CLI reports each of its edits and commands
    has_a_gap: bool = False  # the gateway restarted, so any file may be shared
    edits: set[str] = field(default_factory=set)
    commands: list[str] = field(default_factory=list)
    overlaps: dict[str, set[str]] = field(default_factory=dict)  # the other seats, by path

    def note_overlap(self, paths: set[str], seats: set[str]) -> None:
        for path in paths:
            self.overlaps.setdefault(path, set()).update(seats)

    def others_who_may_have_changed(self, path: str) -> list[str]:
        if path in self.overlaps:
            return sorted(self.overlaps[path])
        if self.has_a_gap or (self.has_all_calls and not self._is_named(path)):
            return [SOMEONE_ELSE]
        return []

    def _is_named(self, path: str) -> bool:
        if path in self.edits:
            return True
        name = PurePath(path).name
        pattern = re.compile(rf"(?<![\w./-])(?:[\w./-]*/)?{re.escape(name)}(?![\w-]|\.\w)")
        commands = (command for command in self.commands if name in command)
        words = (word for command in commands for word in pattern.findall(command))
        return any(_can_mean(word, path) for word in words)


def _can_mean(word: str, path: str) -> bool:
    """Whether a path in a command can be this file. The command's folder is not known."""
    if word.startswith("/"):
        return word.endswith(f"/{path}")
    return f"/{path}".endswith(f"/{_LEADING_DOTS.sub('', word)}")
