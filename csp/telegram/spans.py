"""Styled text, and how it is cut into messages that Telegram takes.

Styles go as entities, beside the text. So there is no markup to escape, or to leave open at a cut.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, pairwise
from typing import Any

MAX_UNITS = 4096  # of UTF-16, in which Telegram also counts an entity's place
MAX_ENTITIES = 100  # it drops the rest, without a word

_BREAKS = ("\n\n", "\n", " ")
# Outside code, one tap on /word sends that command, and one on @word opens a stranger's profile.
_TAPPABLE = re.compile(r"(?<![\w/<>])/\w++(?!/)|(?<![\w/])@\w+(?:[.-]\w+)*", re.ASCII)
_NUMBER_UNITS = len(" (9999/9999)\n")


@dataclass(frozen=True)
class Span:
    """A piece of text with its styles."""

    text: str
    styles: tuple[str, ...] = ()  # Telegram's names. `code` and `pre` can have no other
    language: str = ""


Part = list[Span]  # one message


def code(text: str) -> Span:
    return Span(text, ("code",))


def block(text: str, language: str = "") -> Span:
    return Span(text, ("pre",), language)


def units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def split(body: Sequence[Span], heading: Sequence[Span] = ()) -> list[Part]:
    """Return the messages. Each opens with the heading, so that no text can pose as one."""
    top = _inert(heading)
    room = MAX_UNITS - sum(units(span.text) for span in top) - _NUMBER_UNITS
    entities = MAX_ENTITIES - sum(len(span.styles) for span in top)
    pieces = [p for p in _cut(_inert(body), room, entities) if text_of(p).strip()]
    if not top:
        return pieces
    if len(pieces) < 2:
        return [[*top, Span("\n"), *pieces[0]] if pieces else top]
    return [[*top, Span(f" ({n}/{len(pieces)})\n"), *piece] for n, piece in enumerate(pieces, 1)]


def text_of(spans: Iterable[Span]) -> str:
    return "".join(span.text for span in spans)


def entities_of(part: Part) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = []
    offset = 0
    for span in part:
        if shown := span.text.rstrip():  # Telegram trims the end of a message
            place = {"offset": offset, "length": units(shown)}
            language = {"language": span.language} if span.language else {}
            found += [{"type": style, **place, **language} for style in span.styles]
        offset += units(span.text)
    return found


def _inert(spans: Sequence[Span]) -> list[Span]:
    """Telegram looks for what can be tapped in the bare text, whatever its styles."""
    marks = [place for found in _TAPPABLE.finditer(text_of(spans)) for place in found.span()]
    pieces = []
    start = 0
    for span in spans:
        end = start + len(span.text)
        inner = marks[bisect_right(marks, start) : bisect_left(marks, end)]
        is_code = span.styles in (("code",), ("pre",))
        for left, right in pairwise([start, *([] if is_code else inner), end]):
            piece = replace(span, text=span.text[left - start : right - start])
            is_tappable = bisect_right(marks, left) % 2 and not is_code
            pieces.append(code(piece.text) if is_tappable else piece)
        start = end
    alike = groupby((p for p in pieces if p.text), lambda span: (span.styles, span.language))
    return [Span(text_of(group), *look) for look, group in alike]


def _cut(spans: list[Span], room: int, entities: int) -> Iterator[Part]:
    text = text_of(spans)
    edges = [0, *accumulate(len(span.text) for span in spans)]
    spent = [0, *accumulate(len(span.styles) for span in spans)]
    start = 0
    while start < len(text):
        first = bisect_right(edges, start) - 1
        fitting = text[start : start + room].encode("utf-16-le")[: 2 * room]
        end = furthest = min(
            start + len(fitting.decode("utf-16-le", "ignore")),  # less half a pair
            edges[bisect_right(spent, spent[first] + entities) - 1],
        )
        if end < len(text):
            end = _last_break(text, (start + end) // 2, end)
            hit = bisect_right(edges, end) - 1
            if spans[hit].styles and edges[hit] < end and units(spans[hit].text) <= room:
                end = edges[hit + 1] if edges[hit + 1] <= furthest else edges[hit]
        yield [
            replace(spans[n], text=text[max(start, edges[n]) : min(end, edges[n + 1])])
            for n in range(first, bisect_right(edges, end - 1))
        ]
        start = end


def _last_break(text: str, earliest: int, end: int) -> int:
    for mark in _BREAKS:
        if (place := text.rfind(mark, earliest, end)) >= 0:
            return place + len(mark)
    return end
