"""Make one reply of what a model writes before, between and after its tool calls."""

from collections.abc import Iterable

from csp.parsing.at_commands import is_noop, says_working
from csp.protocol.text import lines_of
from csp.sidecar.events import Event


def said(parts: Iterable[str]) -> Event:
    """`NOOP` and `@working` count only as a whole reply. So as the last part, each stands alone."""
    texts = [part for part in parts if part.strip()]
    last = texts[-1] if texts else ""
    earlier = [text.rstrip() for text in texts[:-1] if not _is_no_answer(text)]
    if _is_no_answer(last) or not earlier:
        return Event("said", last)
    return Event("said", "\n\n".join([*earlier, last]), last_lines=len(lines_of(last)))


def _is_no_answer(text: str) -> bool:
    return is_noop(text) or says_working(text)
