"""One search over the history, the memory, the tools and the code."""

from typing import Literal

from pydantic import Field

from csp.protocol.model import Input, Model

Kind = Literal["history", "memory", "tools", "code"]


class Find(Input):
    query: str = Field(max_length=2000, description="Plain words. No character has a meaning.")
    kinds: list[Kind] = Field(default=[], description="Default: all that the caller may read.")
    limit: int = Field(default=8, ge=1, le=100)
    tokens: int = Field(default=2000, ge=50, le=50_000, description="For all hits together.")


class Hit(Model):
    kind: Kind
    text: str
    path: str | None = None
    line: int | None = None
    seq: int | None = None


class Hits(Model):
    hits: list[Hit] = Field(description="The best first.")
    notes: list[str] = Field(default=[], description="What was not searched, and the cure.")

    @property
    def in_words(self) -> str:
        """As a model is given them."""
        raise NotImplementedError


class SearchSettings(Input):
    model: str = "Xenova/all-MiniLM-L6-v2"
