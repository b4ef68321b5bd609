"""What CSP adds to a seat's prompts, part by part."""

from typing import Literal, get_args

from pydantic import Field

from csp.protocol.model import Input, Model, Short
from csp.protocol.usage import dollars

_Guidance = Literal[
    "briefing", "folders", "persona", "persona_file", "instructions", "skills", "memory"
]
Carried = Literal["workspace", "own_tools", "conversation"]  # by an API seat, which tells the sizes
SectionName = Literal[_Guidance, Carried, "tools", "notes", "unseen", "messages"]


class ContextPart(Model):
    """Some text for a prompt. A quote is stored as a seq, so the journal has each message once."""

    section: SectionName
    text: str = ""
    quotes: int | None = None
    limit: int | None = None  # of the quote, in characters


class GetContext(Input):
    seat: Short
    message: int | None = Field(default=None, ge=0, description="Default: the next prompt.")


class ContextSection(Model):
    name: SectionName
    text: str
    is_standing: bool = Field(description="Given at launch, and so part of every request.")
    bytes: int
    tokens: int = Field(description="An estimate.")
    cost_usd: float | None = Field(description="The cost as uncached input. Null if unknown.")

    @property
    def given(self) -> str:
        if self.name in get_args(Carried):
            return "by the seat"
        return "at launch" if self.is_standing else "in the prompt"


class ContextReport(Model):
    seat: str
    model: str | None = Field(description="The model that the seat last used.")
    sections: list[ContextSection]
    prompt: str = Field(description="The text that is typed, without the sections given at launch.")
    problems: list[str] = Field(description="What is left out of the instructions, and why.")

    def sizes(self) -> list[tuple[str, ...]]:
        """Return a table's heading, a row for each section, and the total."""
        rows = (_row(section.name, section.given, [section]) for section in self.sections)
        heading = ("SECTION", "GIVEN", "BYTES", "TOKENS", "COST")
        return [heading, *rows, _row("total", "", self.sections)]


def _row(name: str, given: str, sections: list[ContextSection]) -> tuple[str, ...]:
    costs = [section.cost_usd for section in sections]
    cost = "unknown" if None in costs else dollars(sum(filter(None, costs)))
    size = sum(s.bytes for s in sections)
    tokens = sum(s.tokens for s in sections)
    return name, given, f"{size:,}", f"~{tokens:,}", cost
