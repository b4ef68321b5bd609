"""Read a page of the manual as a list of things for a reader to do.

The commands of `sh` and `console` blocks are run in order. In a `console` block, a command starts
with `$ `, and its output follows. An indented line continues a command of an `sh` block, and
a backslash one of a `console` block. Comments, which readers do not see, say the rest:

    <!-- given: SHELL -->    Runs what the prose tells the reader to do.
    <!-- until: SHELL -->    Runs the command again and again, until it succeeds.
    <!-- replies: YAML -->   Scripts the model from here on. `Rule` has the keys.
    <!-- agents: none -->    The reader has no agent CLI. Otherwise the page runs in the rig.

These apply to the block that follows:

    <!-- not run: REASON -->
    <!-- fails -->           Each of its commands must fail.
    <!-- file: PATH -->      It is added to the end of that file. The shell expands the path.
    <!-- output: SHELL -->   It shows the output of that command.
    <!-- lines: N -->        It shows only the first N lines of each output.
    <!-- varies: REGEX -->   Lines that match, such as progress, are not compared between runs.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

_PART = re.compile(
    r"^<!-- (?P<word>given|until|replies|not run|fails|file|output|lines|varies):?\s"
    r"(?P<argument>.*?)\s*-->$"
    r"|^(?P<fence>```+)(?P<language>\w*)\n(?P<body>.*?)^(?P=fence)$",
    re.DOTALL | re.MULTILINE,
)
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
_BY_CHANCE = re.compile(r"[\w-]{32,}|\b[0-9a-f]{7,}\b|(?:\d+m ?)?\d[\d.,]*(?:[kM]| ?m?s)?\b|\d+")


@dataclass(frozen=True)
class Output:
    """Where and how a page shows a command's output."""

    place: slice
    fence: str
    lines: int | None
    varies: str | None

    def written_into(self, page: str, output: str) -> str:
        """Return the page with this output, unless it shows the same one already."""
        lines = output.splitlines(keepends=True)
        if self.lines and len(lines) > self.lines:
            output = "".join([*lines[: self.lines], "...\n"])
        if re.search(f"(?m)^{self.fence}", output):
            raise ValueError(f"Give the block more backticks, since its output has some:\n{output}")
        if self._comparable(page[self.place]) == self._comparable(output):
            return page
        return page[: self.place.start] + output + page[self.place.stop :]

    def _comparable(self, output: str) -> list[str]:
        """Leave out what differs between runs: numbers, hashes, tokens, and who was first."""
        lines = output.splitlines()
        if self.varies:
            lines = [line for line in lines if not re.search(self.varies, line)]
        return sorted(" ".join(_BY_CHANCE.sub("0", line).split()) for line in lines if line.strip())


@dataclass(frozen=True)
class Step:
    kind: Literal["run", "until", "replies", "file", "not run"]
    text: str  # the command, the YAML or the file's path
    content: str = ""  # of the file
    output: Output | None = None
    fails: bool = False


def steps_of(page: str) -> Iterator[Step]:
    marks: dict[str, str] = {}
    for part in _PART.finditer(page):
        if part["fence"]:
            yield from _steps_of_block(part, marks)
            marks = {}
        elif part["word"] in ("given", "until", "replies"):
            yield Step("run" if part["word"] == "given" else part["word"], part["argument"])
        else:
            marks[part["word"]] = part["argument"]


def _steps_of_block(block: re.Match[str], marks: dict[str, str]) -> Iterator[Step]:
    kind = "not run" if "not run" in marks else "run"
    fails = "fails" in marks

    def output_at(span: tuple[int, int]) -> Output:
        lines = int(marks["lines"]) if "lines" in marks else None
        return Output(slice(*span), block["fence"], lines, marks.get("varies"))

    if "file" in marks:
        yield Step("file", marks["file"], content=block["body"])
    elif "output" in marks:
        yield Step(kind, marks["output"], output=output_at(block.span("body")), fails=fails)
    elif block["language"] == "sh":
        for line in re.split(r"\n+(?=\S)", block["body"].strip()):
            yield Step(kind, line, fails=fails)
    elif block["language"] == "console":
        for command in _COMMAND.finditer(block.string, *block.span("body")):
            yield Step(kind, command[1], output=output_at(command.span(2)), fails=fails)


def runs_commands(page: str) -> bool:
    return any(step.kind == "run" for step in steps_of(page))


def needs_the_rig(page: str) -> bool:
    return "<!-- agents: none -->" not in page
