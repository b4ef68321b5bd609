"""Choose the seat that suits a piece of work, by plain rules, and say why."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from csp.protocol.seats import TIERS, RoutingRule, SeatChoice, SeatTraits, Work, mentions


class Candidate(NamedTuple):
    seat: str
    traits: SeatTraits
    is_free: bool


_LAST_RULES = (
    RoutingRule(work="planning", tier="strong"),
    RoutingRule(work="review", tier="strong"),
    RoutingRule(work="messages", shorter_than=200, tier="cheap"),
    RoutingRule(tier="standard"),
)


def choose_seat(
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
        return [word for word in one.traits.strengths if word in asked or mentions(text, word)]

    def rank(one: Candidate) -> tuple[bool, int, int]:
        distance = abs(TIERS.index(one.traits.tier) - TIERS.index(rule.tier or "standard"))
        return not one.is_free, -len(fitting(one)), distance

    best = min(wanted or candidates, key=rank)
    if rule in _LAST_RULES and not any(one.traits.are_declared for one in candidates):
        plain = "the first free agent" if best.is_free else "all are busy, and it is the first"
        reason = plain if candidates[1:] else "the only agent that fits"
        return SeatChoice(seat=best.seat, reason=reason)
    facts = ["free" if best.is_free else "busy", f"tier {best.traits.tier}"]
    if rule.tier not in (None, best.traits.tier):
        facts[1] += " (the nearest)"
    if strengths := fitting(best):
        facts.append(f"good at {' and '.join(strengths)}")
    unmet = "" if wanted else ", but there is none"
    return SeatChoice(seat=best.seat, reason=f"{', '.join(facts)}; rule: {rule}{unmet}")
