"""Read a CLI's input box, and tell whether a text of ours stands in it."""

import re
import unicodedata

from csp.sidecar.profiles.schema import InputBox
from csp.sidecar.screen import View

_TAIL = 16
_ENDS = 40


def fingerprint(text: str) -> str:
    """Keep what survives being wrapped, boxed and normalised on a screen."""
    return re.sub(r"[^0-9A-Za-z]+", "", unicodedata.normalize("NFKD", text))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", text))


def contents(box: InputBox, view: View) -> str | None:
    """Return the text in the box that has the cursor, or None if the cursor is in no box."""
    top = next((y for y in range(view.y - 1, -1, -1) if box.rule.search(view.rows[y])), None)
    if top is None:
        return None
    below = range(view.y, len(view.rows))
    bottom = next((y for y in below if box.rule.search(view.rows[y])), len(view.rows))
    rows, solid = view.rows[top + 1 : bottom], view.solid[top + 1 : bottom]
    if bottom == view.y or not all(row[:2].isspace() or not row for row in rows[1:]):
        return None
    glyph = box.glyph.match(rows[0])
    if glyph is None:
        # A long text scrolls the glyph away. Any other start means another mode, or a dialog.
        return "\n".join(rows) + "\n" if rows[0][:2] in ("", "  ") else None
    shown, typed = rows[0][glyph.end() :].strip(), solid[0][glyph.end() :].strip()
    if len(rows) == 1 and view.x <= glyph.end() + 1:
        # The cursor is drawn over a hint's first letter, which is then not dim.
        is_hint = typed == "" or (typed == shown[:1] and len(shown) > 1)
        if is_hint or (box.placeholder and box.placeholder.fullmatch(shown)):
            return ""
    if bottom == len(view.rows) and re.match(r"\d\.", shown):
        return None  # a menu under a rule, whose marker is the same glyph
    return "\n".join([typed, *solid[1:]]) or " "


def box_shows(box: InputBox, view: View, text: str) -> bool:
    """Whether the box holds the end of `text`, as far as a scrolled or collapsed box can tell."""
    shown = contents(box, view)
    if not shown or shown.isspace():
        return False
    ours = fingerprint(text)
    parts = box.collapsed.split(" ".join(shown.split())) if box.collapsed else [shown]
    *earlier, last = map(fingerprint, parts)
    # Other scripts may be drawn reordered or in part, so of them only the letters are compared.
    is_foreign = set(_letters("".join(parts))) - set(_letters(text))
    return not is_foreign and ours.endswith(last) and all(part in ours for part in earlier)


def box_is(box: InputBox, view: View, text: str) -> bool:
    """Whether all of `text` is in view in the box, and nothing else."""
    return "".join((contents(box, view) or "").split()) == "".join(text.split())


def is_same_text(ours: str, reported: str) -> bool:
    """Whether a hook reports our prompt, which the CLI may have wrapped or trimmed."""
    mine, theirs = _letters(ours), _letters(reported)
    return mine[:_ENDS] in theirs and mine[-_ENDS:] in theirs


def label_before(view: View, text: str) -> str:
    """Return what stands in front of `text`, on the row where it starts."""
    start = text[: _TAIL // 2]
    return next((row.partition(start)[0] for row in view.rows[view.y :: -1] if start in row), "")


def cursor_follows(view: View, text: str) -> bool:
    """Whether the end of `text` stands just before the cursor, on the row it is still typing."""
    before = fingerprint("".join(view.rows[: view.y]) + view.before_cursor)
    last_character = unicodedata.normalize("NFKD", text.rstrip())[-1:]
    on_this_row = unicodedata.normalize("NFKD", view.before_cursor).endswith(last_character)
    return on_this_row and before.endswith(fingerprint(text)[-_TAIL:])
