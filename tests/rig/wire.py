"""What the wire protocols share: a parsed request, a planned answer, SSE framing."""

import json
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from tests.rig.dialogue import Cli

Json = dict[str, Any]
TOKENS_IN, TOKENS_OUT = 111, 22
CACHED, REASONING = 50, 5  # on top of the input; a part of the output
CHUNKS = 20
FIRST_PAUSE = 0.25  # at most, in a long text. Tests wait for its first words to interrupt it
# How the blocks begin that a CLI itself puts into user messages.
BOILERPLATE = re.compile(
    r"\s*(<(system-reminder|[a-z]+_context|environment_details|turn_aborted|local-command-caveat)>"
    r"|# AGENTS\.md instructions|\[Request interrupted by user)"
)


def texts(content: Any) -> list[str]:
    """Return the text in a message's content: a string or a list of blocks."""
    if isinstance(content, str):
        return [content]
    return [block["text"] for block in content or [] if "text" in block]


def sse(event: Json, name: str | None = None) -> str:
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(event)}\n\n"


@dataclass
class Request:
    """A request, collected by walking through its messages in order."""

    cli: Cli
    main: bool  # false for housekeeping such as titles
    tools: list[str]
    system: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    stock_answer: str = ""  # for housekeeping that takes no other
    stock_tokens: int | None = None  # its input, if the usual count will not do

    def user_said(self, content: Any) -> None:
        for block in filter(None, texts(content)):
            (self.system if BOILERPLATE.match(block) else self.text).append(block)

    def tool_said(self, content: Any) -> None:
        self.results.append("\n".join(texts(content)))

    def model_spoke(self) -> None:
        self.text, self.results = [], []


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: Json


@dataclass(frozen=True)
class Answer:
    """A successful reply with its tool calls resolved."""

    id: str
    text: str
    seconds: float
    calls: list[Call]
    reasoning: str = ""
    input_tokens: int = TOKENS_IN  # without those that were cached

    def chunks(self) -> Iterator[str]:
        """Yield the text in pieces spread over about `seconds`; no text just waits."""
        size = len(self.text)
        count = min(size, CHUNKS)
        if not count:
            time.sleep(self.seconds)
        for i in range(count):
            pause = self.seconds / count
            begins_a_long_text = i == 0 and count == CHUNKS
            time.sleep(min(pause, FIRST_PAUSE) if begins_a_long_text else pause)
            yield self.text[size * i // count : size * (i + 1) // count]


class Refusal(NamedTuple):
    """How a provider says, with status 429, that a subscription's limit is reached."""

    error: Json
    headers: dict[str, str]


class Wire(Protocol):
    """The interface of each `wire_*` module."""

    def parse(self, path: str, body: Json) -> Request: ...
    def shell(self, command: str) -> tuple[str, Json]: ...
    def stream(self, body: Json, answer: Answer) -> Iterator[str]: ...
    def whole(self, body: Json, answer: Answer) -> Json: ...
    def limit(self, seconds: int) -> Refusal: ...
