"""Merge the points of several answers with what the others say of each, and print them."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from csp.modes.answers.opinions import CrossCheck, Opinion


@dataclass(eq=False)
class Point:
    """One point of a poll, with what the other seats say of it."""

    number: int  # in the cross-check
    text: str
    raised: list[str]
    agree: list[str] = field(default_factory=list)
    disagree: dict[str, str] = field(default_factory=dict)  # a seat -> its reason
    comments: list[str] = field(default_factory=list)  # caveats, doubts and what was not read
    unchecked: list[str] = field(default_factory=list)  # seats that were asked, and said nothing
    also: dict[int, str] = field(default_factory=dict)  # the points merged into it, by number

    def __str__(self) -> str:
        notes = [f"Also written as: {text}" for text in self.also.values() if text != self.text]
        agreed = f" Agreed by {', '.join(self.agree)}." if self.agree else ""
        notes.append(f"Raised by {', '.join(self.raised)}.{agreed}")
        notes += [_attributed(f"Disputed by {seat}", why) for seat, why in self.disagree.items()]
        notes += self.comments
        if self.unchecked:
            notes.append(f"Not checked by {', '.join(self.unchecked)}.")
        return "\n".join([self.text, *(_item("- ", note) for note in notes)])


@dataclass(eq=False)
class Points:
    """The result of a `poll` step."""

    points: list[Point]
    is_ranked: bool = False  # by support. Otherwise each keeps its number from the cross-check
    failures: list[str] = field(default_factory=list)  # a sentence for each failed cross-check
    remarks: list[tuple[str, str]] = field(default_factory=list)  # (who, what) beside the points

    @property
    def passed(self) -> bool:
        return bool(self.points)

    def __iter__(self) -> Iterator[Point]:
        return iter(self.points)

    def __len__(self) -> int:
        return len(self.points)

    def __str__(self) -> str:
        blocks = [self._ranked() if self.is_ranked else self._in_order(), *self.failures]
        if self.remarks:
            blocks.append("### Other remarks")
            blocks += [f"{who}:\n\n{quoted(text)}" for who, text in self.remarks]
        return "\n\n".join(filter(None, blocks))

    def _ranked(self) -> str:
        entries = []
        for rank, point in enumerate(self.points, 1):
            numbers = " and ".join(map(str, [point.number, *point.also]))
            renumbered = "" if numbers == str(rank) else f"\n- It was {numbers} in the cross-check."
            entries.append(numbered(rank, f"{point}{renumbered}"))
        return "\n".join(entries)

    def _in_order(self) -> str:
        """List the points by number. A merged one keeps a line, or Markdown would renumber them."""
        entries = {point.number: numbered(point.number, str(point)) for point in self.points}
        for point in self.points:
            entries |= {n: f"\n({n} is the same as {point.number}.)\n" for n in point.also}
        lines = "\n".join(entries[number] for number in sorted(entries))
        return lines.replace(")\n\n\n(", ")\n(").rstrip()


def numbered(number: int, text: str) -> str:
    return _item(f"{number}. ", text)


def merge(
    points: Sequence[Point], checks: Mapping[str, CrossCheck], asked: Mapping[str, Sequence[int]]
) -> list[Point]:
    """Merge duplicate points, and add the opinions. `asked` has the numbers that each seat got."""
    merged_into = {point.number: point for point in points}
    for opinion in (opinion for check in checks.values() for opinion in check.opinions):
        for duplicate in opinion.duplicates:
            _merge_pair(merged_into, opinion.number, duplicate)
    for seat, check in checks.items():
        for point in dict.fromkeys(merged_into[opinion.number] for opinion in check.opinions):
            _record(point, seat, [o for o in check.opinions if merged_into[o.number] is point])
    merged = list(dict.fromkeys(merged_into.values()))
    for point in merged:
        numbers = [point.number, *point.also]
        point.unchecked = [
            seat
            for seat in asked
            if set(numbers) & set(asked[seat])
            and not (seat in checks and any(map(checks[seat].covers, numbers)))
        ]
    return merged


def by_support(points: Sequence[Point]) -> list[Point]:
    return sorted(points, key=lambda p: len(p.disagree) - len(p.raised) - len(p.agree))


def _merge_pair(merged_into: dict[int, Point], one: int, other: int) -> None:
    kept, gone = sorted((merged_into[one], merged_into[other]), key=lambda point: point.number)
    if kept is gone:
        return
    kept.raised = list(dict.fromkeys(kept.raised + gone.raised))
    kept.also |= {gone.number: gone.text} | gone.also
    merged_into.update(dict.fromkeys([gone.number, *gone.also], kept))


def _record(point: Point, seat: str, opinions: list[Opinion]) -> None:
    """Add all that one seat says of a point. It agrees only if none of that is a doubt."""
    stances = {opinion.stance for opinion in opinions if opinion.is_read}
    if stances and stances <= {"agree", None} and seat not in point.raised:
        point.agree.append(seat)
    if "disagree" in stances:
        reasons = (opinion.reason for opinion in opinions if opinion.stance == "disagree")
        point.disagree[seat] = "\n".join(dict.fromkeys(filter(None, reasons)))
    for opinion in opinions:
        if opinion.stance == "partly":
            comment = _attributed(f"Partly agreed by {seat}", opinion.reason)
        elif opinion.stance == "unsure":
            comment = _attributed(f"{seat} could not tell", opinion.reason)
        elif opinion.stance != "disagree" and opinion.reason:
            comment = _attributed(f"{seat} adds", opinion.reason)
        else:
            continue
        if comment not in point.comments:
            point.comments.append(comment)


def _attributed(who: str, reason: str) -> str:
    return f"{who}: {reason}" if reason else f"{who}."


def _item(marker: str, text: str) -> str:
    return marker + textwrap.indent(text, " " * len(marker)).lstrip()


def quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())
