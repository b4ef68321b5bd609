"""A screen as plain text, with what patterns cannot show: the cursor, and faint text."""

import itertools

from wcwidth import wcswidth

from csp.sidecar.screen import View

CURSOR = "‸"
FAINT_START = "⟦"
FAINT_END = "⟧"


def draw(view: View) -> str:
    return "\n".join(_row(view, y) for y in range(len(view.rows)))


def _row(view: View, y: int) -> str:
    row = view.rows[y]
    cells = list(zip(row, view.solid[y].ljust(len(row)), strict=True))
    if y == view.y:
        before = view.before_cursor
        place = len(before) + view.x - wcswidth(before)
        cells += [(" ", " ")] * (place - len(cells))
        cells.insert(place, (CURSOR, CURSOR))
    runs = itertools.groupby(cells, key=lambda cell: cell[0] != cell[1])
    texts = ((is_faint, "".join(shown for shown, _ in run)) for is_faint, run in runs)
    drawn = "".join(FAINT_START + text + FAINT_END if faint else text for faint, text in texts)
    return drawn.replace(f"{FAINT_END} {FAINT_START}", " ")
