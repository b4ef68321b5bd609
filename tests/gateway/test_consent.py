import pytest

from csp.gateway.consent import Consent
from csp.protocol.errors import Refused
from tests.support.room import PureRoom


async def test_a_question_that_has_gone_is_not_told_as_the_humans_no():
    async def until(condition):
        return condition()

    consent = Consent(PureRoom("ann").room, until, publish=lambda: None)
    with pytest.raises(Refused, match="withdrawn before the human answered"):
        await consent.obtain("ann", "write", "write a", "+a", is_abandoned=lambda: True)
