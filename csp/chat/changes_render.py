"""How the chat draws the files that a turn has changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from csp.protocol.changes import FileChange, others_in
from csp.protocol.text import count, spelled_out

_MAX_FILES = 5  # a longer list is folded


@dataclass
class ChangedFiles:
    """The lines under a reply. Each starts with a mark, so that they stand apart from its text."""

    seq: int
    files: Sequence[FileChange]
    shared: Mapping[str, list[str]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if not self.files:
            yield Text("± no files changed", "notice")
            return
        shown = self.files if len(self.files) <= _MAX_FILES else self.files[: _MAX_FILES - 1]
        for file in shown:
            yield _line(file.path, [file], self.shared.get(file.path, []), options.max_width)
        if rest := self.files[len(shown) :]:
            shared = {file.path: self.shared.get(file.path, []) for file in rest}
            name = f"and {count(len(rest), 'more file')}"
            yield _line(name, rest, others_in(shared), options.max_width)
        yield Text(f"  /diff {self.seq} · /undo {self.seq}", "notice")


def line_counts(files: Sequence[FileChange]) -> Text:
    added = sum(file.added for file in files)
    removed = sum(file.removed for file in files)
    return Text.assemble(
        (f"+{added}", "added" if added else "notice"),
        " ",
        (f"-{removed}", "removed" if removed else "notice"),
    )


def shared_mark(others: Sequence[str]) -> Text:
    return Text(f"shared with {' or '.join(others)}" if others else "", "warning")


def shown_path(path: str, width: int = 1000) -> str:
    """Return a path as one harmless line. If it is too long, keep its end, which has the name."""
    path = spelled_out(path).replace("\n", "\\n").replace("\t", "\\t")
    if cell_len(path) <= width:
        return path
    path = path[-max(width, 1) :]
    while path and cell_len(path) >= width:
        path = path[1:]
    return f"…{path}"


def _line(name: str, files: Sequence[FileChange], others: Sequence[str], width: int) -> Text:
    counts = line_counts(files)
    name = shown_path(name, width - len("±  ") - counts.cell_len)
    line = Text.assemble(("± ", "notice"), name, " ", counts)
    if mark := shared_mark(others):
        fits = line.cell_len + mark.cell_len < width
        line += Text.assemble(" " if fits else "\n  ", mark)
    return line
