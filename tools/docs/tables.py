"""Tables in Markdown."""

import re


def table(heading, rows):
    cells = [[re.sub(r"\s+", " ", cell).replace("|", "\\|") for cell in row] for row in rows]
    filled = [number for number in range(len(heading)) if any(row[number] for row in cells)]
    lines = (
        [row[number] for number in filled] for row in (heading, ["---"] * len(heading), *cells)
    )
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if cells else ""
