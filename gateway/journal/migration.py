"""Parse a line of the journal, and give a record of version 1 the fields that version 2 added.

Version 1 stored only a sentence where version 2 also stores a cause. This is the one module that
knows those sentences, so their wording is free to change everywhere else. Old lines are never
rewritten, which is why this happens at every read.
"""

from typing import get_args

from csp.protocol.approvals import (
    ApprovalRequest,
    ApprovalSource,
    DialogSource,
    PlanSource,
    ToolCallSource,
    TurnSource,
)
from csp.protocol.deliveries import DeliveryCause, DeliveryState, Hold
from csp.protocol.records import RECORD, Delivery, Record

_CAUSE_BY_REASON: dict[str, DeliveryCause] = {
    "went offline before it answered": "disconnected",
    "as the result of its ask": "taken_by_ask",
}
_CAUSE_BY_STATE: dict[DeliveryState, DeliveryCause] = {
    "queued": "returned",
    "held": "blocked",
    "submitted": "working",
    "answered": "reply",
    "failed": "error",
    "unconfirmed": "lost",
    "cancelled": "withdrawn",
}
_HOLDS: dict[str, Hold] = {hold.replace("_", " "): hold for hold in get_args(Hold)}
_CUT_OFF = "cut off by a restart of the gateway"
_LOST = "A record was lost here to damage in the journal."
_BUDGET_IS_SPENT = ("its budget is spent", "the room's budget is spent")


def parse(line: bytes) -> Record:
    """Return the record on this line. Raises ValidationError."""
    record: Record = RECORD.validator.validate_json(line)  # faster than the adapter's wrapper
    if record.kind == "message":
        return record
    added = _missing_fields(record)
    return record.model_copy(update=added) if added else record


def _missing_fields(record: Record) -> dict[str, object] | None:
    if record.kind == "delivery":
        return {"cause": _cause_of(record)} if record.reason and not record.cause else None
    if record.kind == "task_ended" and record.reason.startswith(_CUT_OFF):
        return {"cause": "cut_off"}
    if record.kind == "notice" and record.text == _LOST:
        return {"cause": "lost_record"}
    if record.kind == "goal_moved" and record.reason.startswith(_BUDGET_IS_SPENT):
        return None if "needs" in record.model_fields_set else {"needs": ["budget"]}
    if record.kind == "asked" and "source" not in record.model_fields_set:
        return {"source": _source_of(record.request)}
    return None


def _cause_of(delivery: Delivery) -> DeliveryCause:
    if delivery.state == "held" and (hold := _HOLDS.get(delivery.reason.partition(":")[0])):
        return hold
    return _CAUSE_BY_REASON.get(delivery.reason, _CAUSE_BY_STATE[delivery.state])


def _source_of(request: ApprovalRequest) -> ApprovalSource:
    """Read the key of a gate, which was `SEQ` for a turn and `GOAL@SEQ` for a plan."""
    goal, _, seq = request.key.rpartition("@")
    if request.kind == "gate" and seq.isdecimal():
        return PlanSource(goal=goal, proposal=int(seq)) if goal else TurnSource(prompt=int(seq))
    return ToolCallSource() if request.kind == "tool" else DialogSource()
