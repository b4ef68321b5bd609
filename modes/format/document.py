"""Read YAML or JSON into plain data, and remember where each part of it stood.

Every scalar stays text, and the schema decides what it means. So `no`, `on` and `1.10` are words.
Only a tool's arguments, which have no schema of ours, are read as JSON would be.
"""

from __future__ import annotations

import itertools
import json
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from csp.protocol.errors import CspError

if TYPE_CHECKING:  # a room without runs never loads the parser
    from ruamel.yaml.error import YAMLError
    from ruamel.yaml.nodes import Node

MAX_CHARS = 64 * 1024
_MAX_NODES = 10_000  # with aliases written out
_MAX_DEPTH = 40
_MAX_EXPANDED_CHARS = 4 * MAX_CHARS
_KEEPS_CASE = ("env",)  # its keys are not ours
_JSON_WORD = re.compile(r"true|false|-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]{1,17})?")

Path = tuple[str | int, ...]


class SourcePosition(NamedTuple):
    line: int = 1
    column: int = 1


class Problem(NamedTuple):
    place: SourcePosition
    text: str


class InvalidDocument(CspError):
    def __init__(self, problems: list[Problem], origin: str = "") -> None:
        self.problems = sorted(set(problems))
        lines = (f"{origin}:{p.place.line}:{p.place.column}: {p.text}" for p in self.problems)
        super().__init__("\n".join(lines))


@dataclass
class Document:
    lines: list[str]
    data: Any = None
    keys: dict[Path, SourcePosition] = field(default_factory=dict)
    # Where each value starts and ends.
    values: dict[Path, tuple[SourcePosition, SourcePosition]] = field(default_factory=dict)

    def place_of_key(self, path: Path) -> SourcePosition:
        return self.keys.get(path) or self.place_of(path)

    def place_of(self, path: Path, word: str = "") -> SourcePosition:
        """Return where `word` stands in the value, else where that or its nearest parent starts."""
        while path and path not in self.values:
            path = path[:-1]
        start, end = self.values.get(path, (SourcePosition(), SourcePosition()))
        # In a template, the same word in the prose around it is not the one meant.
        whole = rf"(?<![\w-])({re.escape(word)})(?!\w)"
        for pattern in (rf"\{{[{{%][^}}]*?{whole}", whole) if word else ():
            for line in range(start.line, min(end.line, len(self.lines)) + 1):
                offset = start.column - 1 if line == start.line else 0
                if found := re.compile(pattern).search(self.lines[line - 1], offset):
                    return SourcePosition(line, found.start(1) + 1)
        return start


def invalid(text: str) -> InvalidDocument:
    return InvalidDocument([Problem(SourcePosition(), text)])


def read(text: str) -> Document:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    if len(text) > MAX_CHARS:
        raise invalid(f"A mode can have {MAX_CHARS // 1024} KiB at most.")
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    # The parser takes seconds to get to the bottom of these.
    depths = itertools.accumulate(1 if c in "[{" else -1 for c in re.findall(r"[][{}]", text))
    if max(depths, default=0) > 5 * _MAX_DEPTH:
        raise invalid("It is nested too deeply.")
    document = Document(text.split("\n"))
    try:
        root = YAML(typ="safe", pure=True).compose(text)
    except YAMLError as error:
        raise InvalidDocument([_syntax_problem(error, document.lines)]) from None
    except RecursionError:
        raise invalid("It is nested too deeply.") from None
    document.data = None if root is None else _Reader(document).value(root, ())
    return document


class _Reader:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._nodes = self._chars = 0

    def value(self, node: Any, path: Path) -> Any:
        self._count(node, path)
        self._document.values[path] = _place(node.start_mark), _place(node.end_mark)
        if node.id == "sequence":
            return [self.value(item, (*path, index)) for index, item in enumerate(node.value)]
        if node.id == "mapping":
            return self._mapping(node, path)
        if str(node.tag).endswith(":null"):
            return None
        is_unquoted = getattr(node, "style", "") is None
        if _is_tool_argument(path) and is_unquoted and _JSON_WORD.fullmatch(node.value):
            return json.loads(node.value)
        # JSON writes an emoji as two escapes.
        return node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _mapping(self, node: Node, path: Path) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key_node, value_node in node.value:
            if not isinstance(key_node.value, str):
                raise _at(node, 'A value that starts with {{ needs quotes: "{{ topic }}"')
            keeps_case = (path and path[-1] in _KEEPS_CASE) or _is_tool_argument(path)
            key = key_node.value if keeps_case else key_node.value.lower()
            if key == "<<" and value_node.id == "mapping":
                self._count(value_node, path)
                merged = self._mapping(value_node, path)
            elif key in own:
                raise _at(key_node, f"`{key}` is set twice. Is the dash before a step missing?")
            else:
                self._document.keys[*path, key] = _place(key_node.start_mark)
                own[key] = self.value(value_node, (*path, key))
        return merged | own

    def _count(self, node: Node, path: Path) -> None:
        self._nodes += 1
        self._chars += len(node.value) if isinstance(node.value, str) else 0
        if len(path) > _MAX_DEPTH:
            raise _at(node, "It is nested too deeply.")
        if self._nodes > _MAX_NODES or self._chars > _MAX_EXPANDED_CHARS:
            raise _at(node, "With its aliases written out, the file is too large.")


def _is_tool_argument(path: Path) -> bool:
    return any(isinstance(a, int) and b == "arguments" for a, b in itertools.pairwise(path))


def _place(mark: Any) -> SourcePosition:
    return SourcePosition(mark.line + 1, mark.column + 1)


def _at(node: Node, text: str) -> InvalidDocument:
    return InvalidDocument([Problem(_place(node.start_mark), text)])


def _syntax_problem(error: YAMLError, lines: list[str]) -> Problem:
    mark = getattr(error, "problem_mark", None)
    place = _place(mark) if mark else SourcePosition()
    line = "".join(lines[place.line - 1 : place.line])
    what = str(getattr(error, "problem", None) or error).split("\n")[0]
    if "\t" in line[: place.column]:
        advice = " Indent with spaces, not tabs."
    elif "mapping values" in what or re.search(r": +\{[{%]", line):
        advice = " Put quotes around a text that has a colon in it, or starts with {{."
    else:
        advice = ""
    return Problem(place, f"This is not YAML: {what}.{advice}")
