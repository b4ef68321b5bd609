"""How a run looks in the chat."""

from datetime import datetime

from rich.console import Group, RenderableType
from rich.text import Text

from csp.chat.markdown import ChatMarkdown
from csp.chat.render import Palette
from csp.protocol.names import HUMAN
from csp.protocol.records import (
    CommandStarted,
    Message,
    Record,
    RunEnded,
    RunStarted,
    Tallied,
    TaskEnded,
)
from csp.protocol.runs import Tally
from csp.protocol.text import duration, one_line, plain, shorten
from csp.protocol.views import Holder, ModeView

_GAP = Text(" ")
_MAX_QUESTION_CHARS = 30_000


def strip(mode: ModeView, palette: Palette, now: datetime) -> Text:
    """Return the line above the seats: step, round, who holds the turn, and the time left."""
    holders = [_holder(holder, palette, now) for holder in mode.holders]
    return Text.assemble(
        (f"▶ {mode.position}", "bold"), "  " * bool(holders), Text("  ").join(holders)
    )


def event(record: Record, palette: Palette) -> RenderableType | None:
    match record:
        case RunStarted(setup=setup):
            topic = one_line(setup.topic or setup.context)
            return Group(_GAP, Text.assemble((f" {setup.mode} ", "bold reverse"), f" {topic}"))
        case Message(turn=turn, to=[seat]) if turn and record.is_aside and seat == HUMAN:
            question = ChatMarkdown(shorten(plain(record.content), _MAX_QUESTION_CHARS))
            return Group(_GAP, Text(f"Your turn, in step {turn.step}:", "bold yellow"), question)
        case CommandStarted(step=step, command=command):
            return Text(f"{step}: $ {one_line(command, 100)}", "dim")
        case TaskEnded(seat=seat, reason=reason) if reason:
            what = f"{seat} is passed over" if seat else "The command failed"
            return Text(f"{what}: {one_line(reason)}", "yellow" if seat else "dim")
        case Tallied(tally=tally):
            return Group(_GAP, chart(tally, palette))
        case RunEnded(status=status, reason=reason):
            outcome = ": ".join(filter(None, [status.replace("_", " "), one_line(reason, 500)]))
            style = "bold" if status == "complete" else "bold yellow"
            return Group(_GAP, Text(f"■ The run is over ({outcome}).", style))
    return None


def chart(tally: Tally, palette: Palette) -> Text:
    width = max(map(len, tally.votes), default=0)
    lines = [Text(f"Tally: {tally.verdict}", "bold")]
    for seat, votes in tally.votes.items():
        lines.append(
            Text(f"  {seat:{width}} {'███' * votes}{' ' * bool(votes)}{votes}", palette(seat))
        )
    if tally.abstained:
        lines.append(Text(f"  abstained: {', '.join(tally.abstained)}", "dim"))
    return Text("\n").join(lines)


def _holder(holder: Holder, palette: Palette, now: datetime) -> Text:
    if holder.deadline is None:
        left = "waits for you"
    else:
        left = f"{duration((datetime.fromisoformat(holder.deadline) - now).total_seconds())} left"
    name = "your turn" if holder.seat == HUMAN else holder.seat
    return Text.assemble((name, palette(holder.seat)), (f" {left}", "dim"))
