"""What a slash command is given, and what it gives back."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from csp.protocol.lines import InView, OutputBlock
from csp.protocol.methods import Method, P, R
from csp.protocol.rooms import RoomView
from csp.protocol.text import plain


class CallMethod(Protocol):
    async def __call__(self, method: Method[P, R], params: P, /) -> R: ...


@dataclass(frozen=True)
class CommandContext:
    """What a command knows of the room, and how it calls the gateway."""

    call: CallMethod
    me: str  # the seat of whoever types
    room: RoomView
    in_view: InView
    key: str | None = None  # makes it safe to enter the line again


@dataclass(frozen=True)
class SlashCommand:
    usage: str
    summary: str
    # It returns no blocks if a notice on the timeline will tell the outcome.
    run: Callable[[CommandContext, str], Awaitable[list[OutputBlock]]]


Commands = Mapping[str, SlashCommand]


def paragraph(text: str) -> list[OutputBlock]:
    return [OutputBlock(text=plain(text))]


def fixed(text: str) -> list[OutputBlock]:
    return [OutputBlock(kind="fixed", text=plain(text))]


def table(rows: Iterable[Sequence[str]], heading: Sequence[str] = ()) -> list[OutputBlock]:
    cells = [[plain(cell) for cell in row] for row in rows]
    return [OutputBlock(kind="table", heading=list(heading), rows=cells)]
