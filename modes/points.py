"""Split answers into points, read what others make of each, and merge those that are the same."""

import re
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt

from csp.protocol.markdown import bounded

_BLOCKS = bounded(MarkdownIt("commonmark", {"html": False}).disable("inline"))
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+|\s*#+\s+(?:\d+[.)]\s+)?")
_NOTHING = re.compile(
    r"\W*(?:none|no (?:findings|issues|problems)(?: found)?)[*_]*(?:[.!:,\n]| [-—]|$)",
    re.IGNORECASE,
)
_OPINION = re.compile(
    r"^\W*(?:point|item|finding|idea)?\W*(\d{1,4})\W+"
    r"(?:I )?(?:(agree)d?|(disagree)d?|(?:same as|duplicate of) (?:\w+ )??#?(\d{1,4}))"
    r"\b[^\w`\n]*(.*)",
    re.IGNORECASE | re.MULTILINE,
)


class Opinion(NamedTuple):
    says: Literal["agree", "disagree"] | int  # a number: it is the same as that point
    reason: str = ""


@dataclass(eq=False)
class Point:
    text: str
    raised: list[str]
    agree: list[str] = field(default_factory=list)
    disagree: dict[str, str] = field(default_factory=dict)  # a seat -> its reason
    also: list[str] = field(default_factory=list)  # the words of the points merged into it

    def __str__(self) -> str:
        notes = [f"Also put as: {' '.join(text.split())}" for text in self.also]
        agreed = f" Agreed by {', '.join(self.agree)}." if self.agree else ""
        notes.append(f"Raised by {', '.join(self.raised)}.{agreed}")
        notes += [
            f"Disputed by {s}{f': {why}' if why else '.'}" for s, why in self.disagree.items()
        ]
        return "\n".join([self.text, *(f"- {note}" for note in notes)])


@dataclass(eq=False)
class Points:
    points: list[Point]

    @property
    def passed(self) -> bool:
        return bool(self.points)

    def __iter__(self) -> Iterator[Point]:
        return iter(self.points)

    def __len__(self) -> int:
        return len(self.points)

    def __str__(self) -> str:
        return "\n".join(numbered(n, str(point)) for n, point in enumerate(self.points, 1))


def numbered(number: int, text: str) -> str:
    marker = f"{number}. "
    return marker + textwrap.indent(text, " " * len(marker)).lstrip()


def split(answer: str) -> list[str]:
    """Return its numbered headings, else its numbered items, else its bullets, else all of it."""
    lines = answer.splitlines()
    tokens = [(token, token.map) for token in _BLOCKS.parse("\n".join(lines)) if token.map]
    starts = [span[0] for token, span in tokens if token.type == "heading_open"]
    starts = [y for y in starts if re.match(r"\s*#+\s+\d+[.)]", lines[y])]
    items = [(t, span) for t, span in tokens if (t.type, t.level) == ("list_item_open", 1)]
    spans = (
        list(zip(starts, [*starts[1:], len(lines)], strict=False))
        or [(span[0], span[1]) for token, span in items if token.markup in ".)"]
        or [(span[0], span[1]) for _, span in items]
    )
    if not spans:
        return [] if _NOTHING.match(answer.strip()) else [answer.strip()]
    texts = (_without_marker(lines[start:end]) for start, end in spans)
    return [text for text in texts if text and not _NOTHING.fullmatch(text)]


def opinions_in(answer: str, numbers: Collection[int]) -> dict[int, Opinion]:
    found = {}
    for number, agrees, disagrees, twin, reason in _OPINION.findall(answer):
        if int(number) in numbers:
            found[int(number)] = Opinion(
                "agree" if agrees else "disagree" if disagrees else int(twin), reason.strip()
            )
    return found


def merge(points: Sequence[Point], opinions: Mapping[str, Mapping[int, Opinion]]) -> Points:
    """`points` are numbered from 1. The result has the best supported first."""
    home = dict(enumerate(points, 1))
    for by_number in opinions.values():
        for number, (twin, _) in by_number.items():
            if isinstance(twin, int) and twin in home and home[twin] is not home[number]:
                kept, gone = sorted((home[twin], home[number]), key=points.index)
                kept.raised = list(dict.fromkeys(kept.raised + gone.raised))
                kept.also += [text for text in (gone.text, *gone.also) if text != kept.text]
                home = {n: kept if point is gone else point for n, point in home.items()}
    for seat, by_number in opinions.items():
        for number, (says, reason) in by_number.items():
            point = home[number]
            if says == "disagree":
                point.disagree[seat] = reason
            elif seat not in point.raised + point.agree:
                point.agree.append(seat)
    merged = dict.fromkeys(home.values())
    return Points(sorted(merged, key=lambda p: len(p.disagree) - len(p.raised) - len(p.agree)))


def _without_marker(lines: list[str]) -> str:
    rest = textwrap.dedent("\n".join(lines[1:]))
    return f"{_MARKER.sub('', lines[0], count=1)}\n{rest}".strip()
