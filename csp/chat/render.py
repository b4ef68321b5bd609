"""How messages and seats look."""

from datetime import datetime

from rich.console import RenderableType
from rich.text import Text

from csp.chat.markdown import ChatMarkdown
from csp.chat.styles import Palette
from csp.protocol import remarks
from csp.protocol.deliveries import GONE_WRONG, DeliveryState
from csp.protocol.messages import MessageView
from csp.protocol.records import Message, Record
from csp.protocol.rooms import RoomView
from csp.protocol.seats import SeatState, SeatView
from csp.protocol.text import count, duration, one_line, plain, shorten
from csp.protocol.transcript import TranscriptEntry

_MAX_SHOWN_CHARS = 30_000
_MARKS: dict[DeliveryState, tuple[str, str]] = {
    "queued": ("·", "notice"),
    "held": ("…", "warning"),
    "submitted": ("✓", "notice"),
    "answered": ("✓✓", "notice"),
    "failed": ("✗", "error"),
    "unconfirmed": ("?", "error"),
    "cancelled": ("✗", "warning"),
}
_STATES: dict[SeatState, tuple[str, str]] = {
    "busy": ("working", "bold"),
    "typing": ("has your draft", "notice"),
    "asking": ("needs you", "warning.strong"),
    "unknown": ("unknown", "warning"),
    "paused": ("paused", "warning"),
    "offline": ("offline", "error"),
}
_STALLS = {"usage_limit": "at its usage limit", "retrying": "retrying after a limit or an error"}


def heading(message: Message | MessageView, palette: Palette) -> Text:
    """The sender is in reverse video, which no Markdown in a message can imitate."""
    text = Text.assemble((f" {message.sender} ", f"bold reverse {palette(message.sender)}"))
    if message.to != [palette.reader]:
        text += Text.assemble((" → ", "notice"), palette.names(message.to) or "nobody")
    when = datetime.fromisoformat(message.timestamp).astimezone()
    today = when.date() == datetime.now().astimezone().date()
    origin = {"screen": " · from its screen", "pane": " · typed in its pane"}.get(
        message.source, ""
    )
    text.append(f"  {when:{'%H:%M' if today else '%d %b %H:%M'}} #{message.seq}{origin}", "notice")
    if turn := message.turn:
        text.append(f" · {turn.label}", "notice")
        text.append(" late" * message.late, "warning.strong")
    if message.urgent:
        text.append(" urgent", "error.strong")
    return text


def body(message: Message | MessageView) -> RenderableType:
    content = plain(message.content).strip("\n")
    if len(content) > _MAX_SHOWN_CHARS:
        content = shorten(content, _MAX_SHOWN_CHARS) + f"\n\n(/copy {message.seq} has all of it.)"
    return ChatMarkdown(content) if message.is_markdown else Text(content)


def marks(entry: TranscriptEntry) -> Text:
    """Plain marks share a line. One with a reason gets its own."""
    brief, explained = [], []
    for seat, (state, reason, _) in entry.marks.items():
        sign, style = _MARKS[state]
        if not reason:
            brief.append(Text(f"{sign} {seat} {state}", style))
        else:
            cure = f" · /retry {entry.message.seq}" if state in GONE_WRONG else ""
            explained.append(Text(f"{sign} {seat} {state} ({one_line(reason)}){cure}", style))
    return Text("\n").join([Text("  ").join(brief), *explained] if brief else explained)


def turn_mark(entry: TranscriptEntry) -> Text | str:
    """An open answer speaks for itself, and a seat that is passed over gets a line of its own."""
    for seat, (state, reason, _) in entry.marks.items():
        if entry.message.turn and reason and state not in GONE_WRONG:
            sign, style = _MARKS[state]
            return Text(f"{sign} {seat}, {entry.message.turn.step}: {one_line(reason)}", style)
    return ""


def remark(record: Record) -> Text | None:
    """Return the line for a record that is no part of the conversation, if it deserves one."""
    said = remarks.of(record)
    return Text(said.text, "warning" if said.is_warning else "notice.aside") if said else None


def seat_strip(
    seats: list[SeatView], meter: Text, palette: Palette, now: datetime, width: int
) -> Text:
    """Flow the seats and the meter into lines, never breaking inside one."""
    items, lines = [], [Text()]
    for seat in seats:
        word, style = _STATES.get(seat.state, (seat.state, "notice"))
        if seat.state == "busy":
            if seat.stall:
                word, style = _STALLS[seat.stall], "warning"
            word += " " + duration((now - datetime.fromisoformat(seat.since)).total_seconds())
        extras = [f"{seat.waiting} waiting"] * bool(seat.waiting) + ["shared"] * seat.shared
        dot = "●" if seat.state == "busy" else "○"
        text = Text.assemble((f"{dot} {seat.id} ", palette(seat.id)), (word, style))
        text.append("".join(f", {extra}" for extra in extras), "notice")
        items.append(text)
    for text in filter(None, [*items, meter]):
        if lines[-1] and len(lines[-1]) + 2 + len(text) > width:
            lines.append(Text())
        lines[-1] += Text("  ") + text if lines[-1] else text
    return Text("\n").join(lines) if seats else Text("No agents yet: /add SEAT", "notice")


def calls_for_attention(status: RoomView, queue: list[str], queued: set[str]) -> Text:
    """`queued` are the seats that `queue` speaks for."""
    lines = [
        f"{seat.id} waits for you in {f'pane {seat.pane}' if seat.pane else 'its terminal'}: "
        + seat.detail
        for seat in status.seats
        if seat.state == "asking" and seat.id not in queued
    ]
    lines += queue
    if spent := next((share for share in status.usage.shares if share.fraction >= 1), None):
        lines.append(f"The {spent.scope}'s budget is spent: {spent.command_to_raise} raises it")
    if status.guarded:
        lines.append(f"The loop guard holds {count(status.guarded, 'message')}: /continue")
    return Text(plain("\n".join(lines)), "warning.strong")
