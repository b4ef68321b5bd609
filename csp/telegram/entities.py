"""What the user typed. Telegram's apps take `__init__` for italics, and strip the marks."""

import re

from csp.telegram.api_types import Entity, TelegramMessage

_MARKS = {"bold": "**", "italic": "__", "strikethrough": "~~", "spoiler": "||", "code": "`"}


def line_of(message: TelegramMessage) -> str:
    data = message.text.encode("utf-16-le")
    insertions: list[tuple[int, int, str]] = []  # where; in which order there; what
    for rank, entity in enumerate(sorted(message.entities, key=lambda e: -e.length), 1):
        start, end = 2 * entity.offset, 2 * (entity.offset + entity.length)
        # A command that was copied from the bot keeps the style that it was shown in.
        if not (start == 0 and entity.type == "code" and re.match("[/@]", message.text)):
            opening, closing = _marks(entity)
            insertions += [(start, rank, opening), (end, -rank, closing)]
    for place, _, mark in sorted(insertions, reverse=True):
        data = data[:place] + mark.encode("utf-16-le") + data[place:]
    line = data.decode("utf-16-le", "replace")
    # Someone else's words are neither a command nor an address.
    return f"Forwarded:\n{line}" if message.forward_origin else line


def author_of(shown: TelegramMessage) -> str | None:
    """Return the sender in the heading of one of the bot's own messages."""
    lengths = (e.length for e in shown.entities if (e.type, e.offset) == ("underline", 0))
    return next((shown.text[:length] for length in lengths), None)


def _marks(entity: Entity) -> tuple[str, str]:
    if entity.type == "pre":
        return f"```{entity.language}\n", "\n```"
    if entity.type == "text_link":
        return "[", f"]({entity.url})"
    mark = _MARKS.get(entity.type, "")
    return mark, mark
