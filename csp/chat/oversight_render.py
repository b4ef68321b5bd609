"""How approvals, grants and spending look in the chat."""

from rich.console import Group, RenderableType
from rich.text import Text

from csp.chat.styles import Palette
from csp.protocol.approvals import Approval, ApprovalRequest
from csp.protocol.records import ApprovalRequested, Record
from csp.protocol.text import one_line, plain
from csp.protocol.usage import BudgetStatus

_MOST_LINES, _MOST_LINE_CHARS = 30, 1000
_MOST_PLAN_LINES = 200
_MOST_WAITING = 3
_DIFF_STYLES = {"+": "added", "-": "removed"}


def event(record: Record, palette: Palette) -> RenderableType | None:
    match record:
        case ApprovalRequested(id=name, seat=seat, request=request) if record.source.kind != "turn":
            heading = Text.assemble(
                (f" {name} ", "warning.badge"), " ", palette.names([seat]), " needs your word"
            )
            return Group(Text(" "), heading, _detail(name, request))
    return None


def queue(approvals: list[Approval], width: int) -> list[str]:
    lines = []
    for approval in approvals[:_MOST_WAITING]:
        ways = {"allow": "/approve", "deny": "/deny", "answer": "/answer"}
        cure = " ".join(ways[verdict] for verdict in approval.verdicts) or "in its pane"
        start, end = f"{approval.id} {approval.seat}: ", f" · {cure}"
        lines.append(start + one_line(approval.summary, max(width - len(start + end), 20)) + end)
    more = len(approvals) - len(lines)
    return [*lines, *[f"and {more} more: /approvals"] * bool(more)]


def meter(usage: BudgetStatus) -> Text:
    spent, words = usage.spent, []
    if spent.tokens:
        words.append(f"{'~' * spent.estimated}{_brief(spent.tokens)} tokens")
        words.append(f"cost {spent.cost_in_words}" if not spent.priced_usd else spent.cost_in_words)
    fullest = max(usage.shares, key=lambda share: share.fraction, default=None)
    if fullest is None:
        return Text(" · ".join(words), "notice")
    style = (
        "error.strong"
        if fullest.fraction >= 1
        else "warning"
        if fullest.fraction >= 0.8
        else "notice"
    )
    budget = f"{int(fullest.fraction * 100)}% of the {fullest.scope}'s budget"
    return Text(" · ".join([*words, budget]), style)


def _detail(name: str, request: ApprovalRequest) -> Text:
    lines = plain(request.detail or request.summary).split("\n")
    most = _MOST_PLAN_LINES if request.kind == "gate" else _MOST_LINES
    shown = [line[:_MOST_LINE_CHARS] for line in lines[:most]]
    texts = [Text.assemble(("│ ", "warning"), (s, _DIFF_STYLES.get(s[:1], ""))) for s in shown]
    tool = [Text(plain(request.tool), "bold")] * bool(request.tool)
    cut = [Text(f"That is not all of it: /approvals {name}", "warning.strong")] * (shown != lines)
    return Text("\n").join([*tool, *texts, *cut])


def _brief(number: int) -> str:
    for size, suffix in ((1_000_000, "M"), (1000, "k")):
        if number >= size:
            return f"{number / size:.1f}{suffix}"
    return str(number)
