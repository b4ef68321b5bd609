import pytest

from csp.gateway import approvals
from csp.gateway.consent import Consent
from csp.protocol.approvals import Request
from csp.protocol.errors import Refused
from tests.support.room import PureRoom


async def test_a_question_that_has_gone_is_not_told_as_the_humans_no():
    async def until(condition):
        return condition()

    consent = Consent(PureRoom("ann").room, until, publish=lambda: None)
    with pytest.raises(Refused, match="withdrawn before the human answered"):
        await consent.obtain("ann", "write", "write a", "+a", is_abandoned=lambda: True)


def test_a_restart_withdraws_the_questions_of_calls_and_keeps_those_of_runs():
    room = PureRoom("ann")
    room.start("m", source="steps: [approve: Go on?]")
    request = Request(kind="tool", key="", summary="write a", verdicts=["allow", "deny"])
    room.do(approvals.ask, "ann", request)
    Consent(room.room, until=None, publish=None)
    assert [approval.kind for approval in approvals.waiting(room.room)] == ["gate"]
