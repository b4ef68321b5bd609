"""The one thing about a text's look that matters here: a faint one is a hint, and no draft."""

import functools
import itertools
import re
from typing import NamedTuple

_COLOUR_ARGUMENTS = {5: 1, 2: 3}  # after 38, 48 or 58: a palette index, or red, green, blue
_PALETTE_GREYS = {8, 59, 102, 103, *range(240, 248)}
_GREY_LEVELS = range(88, 160)  # darker or lighter is some theme's ordinary text
_MAX_TINT = 8
_BLUE_GREYS = {(108, 112, 134), (151, 160, 176)}  # of hints in two common themes


class TextStyle(NamedTuple):
    dim: bool = False
    grey: bool = False

    @property
    def is_faint(self) -> bool:
        return self.dim or self.grey


@functools.lru_cache(maxsize=1024)  # a screen repeats a few sequences hundreds of times
def apply_sgr(style: TextStyle, parameters: str) -> TextStyle:
    dim, grey = style
    groups = (_numbers(group) for group in parameters.split(";"))
    for code, *colour in groups:
        if code in (38, 48, 58) and not colour:
            model = next(groups, [0])[0]
            values = itertools.islice(groups, _COLOUR_ARGUMENTS.get(model, 0))
            colour.extend([model, *(value[0] for value in values)])
        if code in (0, 2, 22):
            dim = code == 2
        if code == 0 or 30 <= code <= 39 or 90 <= code <= 97:
            grey = code == 90 or (code == 38 and _is_grey(*colour))
    return TextStyle(dim, grey)


def _numbers(group: str) -> list[int]:
    return [int(part) if re.fullmatch("[0-9]{1,9}", part) else 0 for part in group.split(":")]


def _is_grey(model: int, *values: int) -> bool:
    if model == 5:
        return bool(values) and values[0] in _PALETTE_GREYS
    levels = values[-3:]
    if levels in _BLUE_GREYS:
        return True
    return len(levels) == 3 and levels[0] in _GREY_LEVELS and max(levels) - min(levels) <= _MAX_TINT
