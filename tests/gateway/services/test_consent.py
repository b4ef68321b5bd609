import pytest

from csp.gateway.room import approvals
from csp.gateway.room.seats import orders
from csp.gateway.services.tool_approvals import ToolApprovals
from csp.protocol.approvals import ApprovalRequest, DecideApproval, ToolCallSource
from csp.protocol.errors import Refused
from tests.support.room import PureRoom


async def test_a_question_that_has_gone_is_not_told_as_the_humans_no():
    async def until(condition):
        return condition()

    consent = ToolApprovals(PureRoom("ann").room, until, publish=lambda: None)
    with pytest.raises(Refused, match="withdrawn before the human answered"):
        await consent.obtain("ann", "write", "write a", "+a", is_abandoned=lambda: True)


def test_a_restart_withdraws_the_questions_of_calls_and_keeps_those_of_runs():
    room = PureRoom("ann")
    room.start("m", source="steps: [approve: Go on?]")
    request = ApprovalRequest(kind="tool", key="", summary="write a", verdicts=["allow", "deny"])
    room.do(approvals.ask, "ann", ToolCallSource(), request)
    ToolApprovals(room.room, until=None, publish=None)
    assert [approval.kind for approval in approvals.waiting(room.room)] == ["gate"]


@pytest.mark.parametrize("order", ["peek", "press"])
def test_a_call_can_be_answered_while_its_seats_terminal_is_in_use(order):
    room = PureRoom("ann")
    request = ApprovalRequest(kind="tool", key="", summary="write a", verdicts=["allow", "deny"])
    approval = room.do(approvals.ask, "ann", ToolCallSource(), request)
    orders.give(room.room, room.room.seat("ann"), kind=order)
    assert approvals.waiting(room.room) == [approval]
    assert approvals.check(room.room, DecideApproval(id=approval.id, verdict="deny")) == approval
