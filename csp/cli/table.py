"""Aligned columns, without the import time of a library."""

from csp.protocol.text import one_line


def print_table(*rows: tuple[str, ...]) -> None:
    cells = [[one_line(cell, 500) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print(
            "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        )
