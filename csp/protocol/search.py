"""One search over the history, the memory, the tools and the code."""

from typing import Literal, get_args

from pydantic import Field, field_validator

from csp.protocol.model import Input, Model
from csp.protocol.text import plain

Kind = Literal["history", "memory", "tools", "code"]
KINDS: tuple[Kind, ...] = get_args(Kind)


class SearchQuery(Input):
    query: str = Field(max_length=2000, description="Plain words, with no search operators.")
    kinds: list[Kind] = Field(default=[], description="Default: all that the caller can read.")
    within: list[str] = Field(
        default=[], max_length=100, description="Search only the code in these full paths."
    )
    folder: str = Field(
        default="",
        max_length=4096,
        description="Search the worktree that contains this folder. "
        "Default: the seat's, or the main checkout.",
    )
    limit: int = Field(default=8, ge=1, le=100)
    tokens: int = Field(default=2000, ge=50, le=50_000, description="The limit for all hits.")

    @field_validator("query")
    @classmethod
    def _not_empty(cls, query: str) -> str:
        if not (query := plain(query).strip()):
            raise ValueError("say what to search for")
        return query

    @field_validator("kinds", mode="before")
    @classmethod
    def _in_any_case(cls, kinds: object) -> object:
        listed = kinds.replace(",", " ").split() if isinstance(kinds, str) else kinds
        return [str(kind).lower() for kind in listed] if isinstance(listed, list) else listed


class SearchRequest(Model):
    """A query for the search process, once the gateway has checked what the caller may read."""

    wanted: SearchQuery
    kinds: list[Kind] = Field(description="Those that are searched.")
    tools: dict[str, str] = Field(description="The caller's, each with its description.")


class Hit(Model):
    """One result. It has a `seq` if it is from the history, and otherwise a `path` and a `line`."""

    kind: Kind
    path: str | None = Field(default=None, description="The file's path, or the tool's name.")
    line: int | None = Field(default=None, description="The line at which `text` starts.")
    seq: int | None = None
    sender: str | None = Field(default=None, validation_alias="from", serialization_alias="from")
    text: str

    @property
    def place(self) -> str:
        if self.kind == "history":
            return f"#{self.seq} {self.sender}"
        return f"tool {self.path}" if self.kind == "tools" else f"{self.path}:{self.line}"

    @property
    def in_words(self) -> str:
        """The hit as text. Each line has a prefix, so that none can pass for another heading."""
        return plain(f"{self.place}\n{self.text}").replace("\n", "\n| ")


class Hits(Model):
    hits: list[Hit] = Field(description="The best hit comes first.")
    notes: list[str] = Field(default=[], description="What was not searched, and the fix.")

    @property
    def in_words(self) -> str:
        """The hits as a model is given them."""
        found = [hit.in_words for hit in self.hits] or ["Nothing matches."]
        return "\n\n".join([*found, *map(plain, self.notes)])
