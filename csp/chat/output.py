"""How a command's output looks in the chat."""

from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from csp.chat import timeline_render
from csp.chat.styles import Palette
from csp.protocol.lines import LineResult, OutputBlock

_COLUMN_CELLS = 12  # the least that a column can be read in


def of(entered: LineResult, palette: Palette) -> RenderableType:
    parts = [of_block(block) for block in entered.output]
    parts += [timeline_render.message(message, palette) for message in entered.messages]
    return Group(*parts) if parts else ""


def of_block(block: OutputBlock) -> RenderableType:
    if block.kind != "table":
        return Text(block.text)
    return _Rows(block)


@dataclass
class _Rows:
    block: OutputBlock

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """Draw a grid, or in a narrow pane put each row's other cells under its first."""
        rows = list(filter(None, [self.block.heading, *self.block.rows]))
        needed = max((cell_len(row[0]) + _COLUMN_CELLS * len(row[1:]) for row in rows), default=0)
        if needed <= options.max_width:
            yield _grid(self.block)
            return
        for row in rows:
            is_heading = row is self.block.heading
            yield Text(row[0], "notice" if is_heading else "bold")
            if rest := " · ".join(filter(None, row[1:])):
                yield Padding.indent(Text(rest, "notice" if is_heading else ""), 2)


def _grid(block: OutputBlock) -> Table:
    table = Table.grid(padding=(0, 2 if block.heading else 1))
    table.add_column(no_wrap=True, style="" if block.heading else "bold")
    for _ in block.rows[0][1:] if block.rows else ():
        table.add_column(overflow="fold")
    for row in filter(None, [block.heading, *block.rows]):
        table.add_row(*map(Text, row), style="notice" if row is block.heading else "")
    return table
