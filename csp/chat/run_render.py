"""How a run looks in the chat."""

import itertools
from datetime import datetime

from rich.console import Group, RenderableType
from rich.text import Text

from csp.chat.markdown import ChatMarkdown
from csp.chat.styles import Palette
from csp.protocol import remarks
from csp.protocol.goals import GoalSummary
from csp.protocol.names import HUMAN
from csp.protocol.records import GoalStatusChanged, Message, Record, RunEnded, RunStarted, Tallied
from csp.protocol.runs import ModeView, Tally, TurnHolder
from csp.protocol.text import duration, one_line, plain, shorten

_GAP = Text(" ")
_MAX_QUESTION_CHARS = 30_000


def strip(mode: ModeView, palette: Palette, now: datetime) -> Text:
    """Return the line above the seats: step, round, who holds the turn, and the time left."""
    line = Text(f"▶ {mode.position}", "bold")
    for left, holders in itertools.groupby(mode.holders, key=lambda h: _time_left(h, now)):
        names = (holder.seat for holder in holders)
        line = Text.assemble(line, "  ", palette.names(names), (f" {left}", "notice"))
    return line


def goals(open_goals: list[GoalSummary]) -> list[Text]:
    styles = {"paused": "warning.strong", "planned": "warning.strong"}
    return [
        Text.assemble(
            (f"◆ {goal.position}", styles.get(goal.status, "bold")),
            (f"  {goal.title}", "notice"),
            no_wrap=True,
            overflow="ellipsis",
        )
        for goal in open_goals
    ]


def event(record: Record, palette: Palette) -> RenderableType | None:
    match record:
        case GoalStatusChanged() if said := remarks.of(record):
            style = "warning.strong" if said.is_warning else "bold"
            return Group(
                _GAP, Text(f"◆ {said.text}", style), *[Text(said.detail)] * bool(said.detail)
            )
        case RunStarted(setup=setup) if not record.is_in_the_background:
            topic = one_line(setup.topic or setup.context)
            return Group(_GAP, Text.assemble((f" {setup.mode} ", "bold reverse"), f" {topic}"))
        case Message(turn=turn, to=[seat]) if turn and record.is_aside and seat == HUMAN:
            question = ChatMarkdown(shorten(plain(record.content), _MAX_QUESTION_CHARS))
            return Group(_GAP, Text(f"Your turn, in step {turn.step}:", "warning.strong"), question)
        case Tallied(tally=tally):
            return Group(_GAP, chart(tally, palette))
        case RunEnded(tally=votes) if said := remarks.of(record):
            style = "warning.strong" if said.is_warning else "bold"
            # By now a long result has scrolled the chart away.
            bars = [Text(f"  {seat} {'█' * n} {n}", palette(seat)) for seat, n in votes.items()]
            return Group(_GAP, Text.assemble((f"■ {said.text}", style), *bars))
    return None


def chart(tally: Tally, palette: Palette) -> Text:
    width = max(map(len, tally.votes), default=0)
    lines = [Text(f"Tally: {tally.verdict}", "bold")]
    for seat, votes in tally.votes.items():
        bar = Text(f"  {seat:{width}} {'███' * votes}{' ' * bool(votes)}{votes}", palette(seat))
        lines.append(
            bar.append(f"  from {', '.join(tally.voters_for(seat))}" * bool(votes), "notice")
        )
    if abstained := tally.voters_for(None):
        lines.append(Text(f"  abstained: {', '.join(abstained)}", "notice"))
    if sum(tally.votes.values()) > 1:
        lines.append(Text("  Each ballot had its letters in an order of its own.", "notice"))
    return Text("\n").join(lines)


def _time_left(holder: TurnHolder, now: datetime) -> str:
    if holder.deadline is None:
        return "waits for you"
    seconds = (datetime.fromisoformat(holder.deadline) - now).total_seconds()
    return f"{int(seconds // 60)}m left" if seconds > 300 else f"{duration(seconds)} left"
