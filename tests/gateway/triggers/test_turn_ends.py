"""A turn fires its trigger once, however often its reply is handed in."""

import pytest

from csp.gateway.triggers.state import TriggerHistory
from tests.support.hub import open_gateway
from tests.support.sandbox import PATIENCE

TRIGGERS = {"lint": {"turn_end": "ann", "run": "true", "budget": {"turns": 1}}}


async def hand_in(gateway, *keys, reply):
    """Hand in these replies, and wait until the last one's run has ended."""
    history = gateway.hub.room.state.folds[TriggerHistory]
    before = history.of("lint").mark
    for key in keys:
        await gateway.call("sidecar.reply", "ann", key=key, messages=[], reply=reply, source="hook")
    state = gateway.hub.room.state
    assert await gateway.hub.until(
        lambda: history.of("lint").mark != before and not state.runs.open, PATIENCE
    )


@pytest.mark.parametrize("reply", ["Done.", "NOOP"])
async def test_a_reply_that_is_handed_in_again_after_a_restart_fires_nothing(reply):
    async with open_gateway(triggers=TRIGGERS) as gateway:
        await gateway.add("ann")
        await hand_in(gateway, "first", "first", reply=reply)
    async with open_gateway(triggers=TRIGGERS) as gateway:
        await gateway.call("sidecar.attach", "ann", sidecar="first", pid=1)
        await hand_in(gateway, "first", "second", reply=reply)
    journal = gateway.hub.journal.path.read_text()
    assert (journal.count('"outcome":"fired"'), journal.count('"outcome":"skipped"')) == (2, 0)
