"""The buttons under an approval, and what a tap on one means."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from csp.protocol.approvals import Approval, DecideApproval
from csp.protocol.errors import CspError
from csp.protocol.text import one_line

_MOST_OPTIONS = 12
_LABELS = {"allow": "Approve", "deny": "Deny"}


class _Button(NamedTuple):
    label: str
    data: str
    means: DecideApproval


def keyboard(approval: Approval) -> dict[str, Any]:
    rows = [[{"text": b.label, "callback_data": b.data} for b in row] for row in _rows(approval)]
    return {"inline_keyboard": [row for row in rows if row]}


def meaning(approval: Approval, data: str) -> DecideApproval:
    for button in chain(*_rows(approval)):
        if button.data == data:
            return button.means
    raise CspError(f"{approval.id} has no such button.")


def _rows(approval: Approval) -> Iterator[list[_Button]]:
    name, verdicts = approval.id, approval.verdicts
    if "answer" in verdicts:
        for number, option in enumerate(approval.options[:_MOST_OPTIONS], 1):
            chosen = DecideApproval(id=name, verdict="answer", text=option[:10_000])
            yield [_Button(one_line(option, 50) or "…", f"option {number}", chosen)]
    yield [
        _Button(_LABELS[v], v, DecideApproval(id=name, verdict=v)) for v in verdicts if v in _LABELS
    ]
    if "allow" in verdicts and approval.tool:
        always = DecideApproval(id=name, verdict="allow", reach="same")
        yield [_Button("Always approve exactly this", "always", always)]
