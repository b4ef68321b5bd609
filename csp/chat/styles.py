"""What the names of styles stand for. All that is drawn asks for `error`, never for red."""

import itertools
from collections.abc import Iterable

from rich.text import Text
from rich.theme import Theme

from csp.config.csp_toml import ChatSettings
from csp.protocol.names import HUMAN, SYSTEM


def rich_theme(settings: ChatSettings) -> Theme:
    roles = settings.roles
    syntax = settings.base.syntax
    notice = roles.notice or "dim"
    styles = {
        "error": roles.error,
        "error.strong": f"bold {roles.error}",
        "warning": roles.warning,
        "warning.strong": f"bold {roles.warning}",
        "warning.badge": f"bold reverse {roles.warning}",
        "notice": notice,
        "notice.aside": f"italic {notice}",
        "you": f"bold {roles.you}",
        "code": roles.code,
        "added": roles.added,
        "added.badge": f"reverse {roles.added}",
        "removed": roles.removed,
        "removed.badge": f"reverse {roles.removed}",
    }
    # rich's own have black backgrounds, and colours that no theme would reach.
    markdown = {
        **{f"h{level}": "bold underline" if level < 3 else "bold" for level in range(1, 7)},
        **dict.fromkeys(["code", "link"], roles.code),
        **dict.fromkeys(["list", "item.number"], "none"),
        **dict.fromkeys(["hr", "table.border"], notice),
        "link_url": f"underline {roles.code}",
        "table.header": "bold",
        "block_quote": "italic",
    }
    styles |= {f"markdown.{name}": style for name, style in markdown.items()}
    return Theme(styles | {f"syntax.{token}": colour for token, colour in syntax.items()})


class Palette:
    """Gives each seat its own colour or else the next one, for as long as the chat runs."""

    def __init__(self, settings: ChatSettings, reader: str = HUMAN) -> None:
        self.reader = reader
        chosen = {seat: colour for seat, colour in settings.colours.seats.items() if colour}
        self._colours = {reader: settings.roles.you, SYSTEM: "default"} | chosen
        free = [colour for colour in settings.base.seats if colour not in chosen.values()]
        self._next = itertools.cycle(free or settings.base.seats)

    def __call__(self, seat: str) -> str:
        if seat not in self._colours:
            self._colours[seat] = next(self._next)
        return self._colours[seat]

    def names(self, seats: Iterable[str]) -> Text:
        return Text(", ").join(Text(seat, self(seat)) for seat in seats)
