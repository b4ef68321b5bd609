"""What a seat is good at, the rules that choose one for a piece of work, and `seat.choose`."""

import re
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field

from csp.protocol.model import AnyCase, Input, Model

Work = Literal["planning", "coding", "review", "messages"]
Tier = Literal["cheap", "standard", "strong"]
Word = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(str.lower)]

TIERS: tuple[Tier, ...] = get_args(Tier)
_READ_CHARS = 10_000  # of a text, for the words in it


class SeatTraits(Input):
    strengths: list[Word] = []
    tier: Annotated[Tier, AnyCase] = "standard"

    @property
    def are_declared(self) -> bool:
        return bool(self.strengths) or self.tier != "standard"


class RoutingRule(Input):
    """The first three keys say when the rule applies, and the others which seat it wants."""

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
            and (not self.words or any(mentions(text, word) for word in self.words))
        )

    def __str__(self) -> str:
        what = " ".join(filter(None, ["short" if self.shorter_than else "", self.work or "work"]))
        about = f" about {' or '.join(self.words)}" if self.words else ""
        whom = self.seat or (f"the {self.tier}" if self.tier else "a seat")
        return f"{what}{about} → {whom}" + (f" good at {self.strength}" if self.strength else "")


class SeatChoice(Model):
    seat: str
    reason: str


def mentions(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text[:_READ_CHARS], re.IGNORECASE))


class ChooseSeat(Input):
    text: str
