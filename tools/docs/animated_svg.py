"""Draw terminal screens as the frames of one animated SVG, which a README can show as an image."""

import html
import itertools
from typing import NamedTuple

_CELL_WIDTH, _CELL_HEIGHT, _MARGIN = 9, 18, 12
_BACKGROUND, _FOREGROUND = "#16181d", "#d8dee9"
_FONT = '15px "DejaVu Sans Mono", Menlo, Consolas, monospace'
_NAMED = {
    **{"black": "#3b4252", "red": "#f07178", "green": "#a3d97a", "brown": "#ebcb8b"},
    **{"blue": "#82aaff", "magenta": "#c792ea", "cyan": "#7fdbca", "white": "#e5e9f0"},
}


class Frame(NamedTuple):
    rows: list[str]  # as SVG
    seconds: float


def frame_of(screen, seconds):
    """Take a frame from a screen of pyte."""
    cells = ([screen.buffer[y][x] for x in range(screen.columns)] for y in range(screen.lines))
    return Frame([_row(row) for row in cells], seconds)


def animation(frames, columns):
    """Stack the frames, and move the stack past the view. Each different row is drawn once."""
    width = columns * _CELL_WIDTH + 2 * _MARGIN
    height = len(frames[0].rows) * _CELL_HEIGHT + 2 * _MARGIN
    rows = dict.fromkeys(row for frame in frames for row in frame.rows)
    numbers = {row: number for number, row in enumerate(rows)}
    total = sum(frame.seconds for frame in frames)
    starts = itertools.accumulate((frame.seconds for frame in frames[:-1]), initial=0)
    moves = "".join(
        f"{100 * start / total:.2f}%{{transform:translateY({-index * height}px)}}"
        for index, start in enumerate(starts)
    )
    uses = "".join(
        f'<use href="#r{numbers[row]}" x="{_MARGIN}" '
        f'y="{index * height + _MARGIN + y * _CELL_HEIGHT}"/>'
        for index, frame in enumerate(frames)
        for y, row in enumerate(frame.rows)
    )
    definitions = "\n".join(f'<g id="r{number}">{row}</g>' for row, number in numbers.items())
    return f"""\
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" xml:space="preserve">
<style>
text{{font:{_FONT};white-space:pre}}
.bold{{font-weight:700}}
@keyframes play{{{moves}}}
#frames{{animation:play {total:.1f}s step-end infinite}}
</style>
<rect width="100%" height="100%" fill="{_BACKGROUND}"/>
<defs>{definitions}</defs>
<g id="frames">{uses}</g>
</svg>
"""


def _row(cells):
    parts = []
    x = 0
    for (foreground, background, is_bold), run in itertools.groupby(cells, _style):
        glyphs = [cell.data for cell in run]
        width = len(glyphs) * _CELL_WIDTH
        if background != _BACKGROUND:
            parts.append(
                f'<rect x="{x}" width="{width}" height="{_CELL_HEIGHT}" fill="{background}"/>'
            )
        if text := "".join(glyphs).rstrip().replace("⎿", "└"):  # most fonts lack the first
            # The length keeps the columns in line, whichever font the reader has.
            size = f'x="{x}" y="14" textLength="{len(text) * _CELL_WIDTH}"'
            bold = ' class="bold"' if is_bold else ""
            parts.append(f'<text {size} fill="{foreground}"{bold}>{html.escape(text)}</text>')
        x += width
    return "".join(parts)


def _style(cell):
    foreground = _colour(cell.fg, _FOREGROUND)
    background = _colour(cell.bg, _BACKGROUND)
    if cell.reverse:
        return background, foreground, cell.bold
    return foreground, background, cell.bold


def _colour(name, default):
    return default if name == "default" else _NAMED.get(name.removeprefix("bright"), f"#{name}")
