"""Which seat suits a piece of work, by plain rules, and why."""

import re
from collections.abc import Collection, Sequence
from typing import Annotated, Literal, NamedTuple, get_args

from pydantic import AfterValidator, Field

from csp.protocol.model import AnyCase, Input, Model

Work = Literal["planning", "coding", "review", "messages"]
Tier = Literal["cheap", "standard", "strong"]
Word = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(str.lower)]

_TIERS: tuple[Tier, ...] = get_args(Tier)
_READ_CHARS = 10_000  # of a text, for the words in it


class SeatTraits(Input):
    strengths: list[Word] = []
    tier: Annotated[Tier, AnyCase] = "standard"

    @property
    def are_declared(self) -> bool:
        return bool(self.strengths) or self.tier != "standard"


class RoutingRule(Input):
    """The first three keys say when it applies, and the others whom it wants."""

    work: Annotated[Work, AnyCase] | None = None
    words: list[Word] = []
    shorter_than: int | None = Field(default=None, ge=1)
    seat: Word | None = None
    strength: Word | None = None
    tier: Annotated[Tier, AnyCase] | None = None

    def applies(self, work: Work, text: str) -> bool:
        return (
            self.work in (None, work)
            and (self.shorter_than is None or len(text) < self.shorter_than)
            and (not self.words or any(_mentions(text, word) for word in self.words))
        )

    def __str__(self) -> str:
        what = " ".join(filter(None, ["short" if self.shorter_than else "", self.work or "work"]))
        about = f" about {' or '.join(self.words)}" if self.words else ""
        whom = self.seat or (f"the {self.tier}" if self.tier else "a seat")
        return f"{what}{about} → {whom}" + (f" good at {self.strength}" if self.strength else "")


class Routing(Input):
    confirm: bool = False
    rules: list[RoutingRule] = []


class Candidate(NamedTuple):
    seat: str
    traits: SeatTraits
    is_free: bool


class SeatChoice(Model):
    seat: str
    reason: str


_LAST_RULES = (
    RoutingRule(work="planning", tier="strong"),
    RoutingRule(work="review", tier="strong"),
    RoutingRule(work="messages", shorter_than=200, tier="cheap"),
    RoutingRule(tier="standard"),
)


def choose(
    work: Work,
    text: str,
    candidates: Sequence[Candidate],
    rules: Sequence[RoutingRule],
    needs: Collection[str] = (),
) -> SeatChoice:
    """Of those that the rule wants: a free one, then by strengths, by tier, and in order."""
    rule = next(rule for rule in (*rules, *_LAST_RULES) if rule.applies(work, text))
    wanted = [
        one
        for one in candidates
        if rule.seat in (None, one.seat) and rule.strength in (None, *one.traits.strengths)
    ]

    def fitting(one: Candidate) -> list[str]:
        asked = (work, rule.strength, *needs)
        return [word for word in one.traits.strengths if word in asked or _mentions(text, word)]

    def rank(one: Candidate) -> tuple[bool, int, int]:
        distance = abs(_TIERS.index(one.traits.tier) - _TIERS.index(rule.tier or "standard"))
        return not one.is_free, -len(fitting(one)), distance

    best = min(wanted or candidates, key=rank)
    if rule in _LAST_RULES and not any(one.traits.are_declared for one in candidates):
        plain = "the first that is free" if best.is_free else "all are busy, and it is the first"
        return SeatChoice(
            seat=best.seat, reason=plain if candidates[1:] else "no other seat can take it"
        )
    facts = ["free" if best.is_free else "busy", f"tier {best.traits.tier}"]
    if rule.tier not in (None, best.traits.tier):
        facts[1] += " (the nearest)"
    if strengths := fitting(best):
        facts.append(f"good at {' and '.join(strengths)}")
    unmet = "" if wanted else ", but there is none"
    return SeatChoice(seat=best.seat, reason=f"{', '.join(facts)}; rule: {rule}{unmet}")


def _mentions(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text[:_READ_CHARS], re.IGNORECASE))


class ChooseSeat(Input):
    text: str
