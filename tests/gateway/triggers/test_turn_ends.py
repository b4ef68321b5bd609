"""A turn fires its trigger once, however often its reply is handed in."""

import hashlib

import pytest

from csp.gateway.triggers.state import TriggerHistory
from csp.protocol.methods import REPORT_USAGE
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


async def reply(gateway, key, **more):
    await gateway.call("sidecar.reply", "ann", key=key, reply="Done.", source="hook", **more)


def turns_that_fired(gateway, *keys):
    """Return, for each time that the trigger has acted, which of these turns set it off."""
    by_mark = {hashlib.sha256(f"ann {key}".encode()).hexdigest()[:24]: key for key in keys}
    records = map(gateway.hub.room.record, range(1, gateway.hub.room.state.seq + 1))
    return [
        by_mark[record.mark] for record in records if record.kind == "triggered" and record.mark
    ]


async def test_with_after_edits_only_a_turn_that_changed_a_file_fires_it():
    async with open_gateway(triggers={"lint": TRIGGERS["lint"] | {"after_edits": True}}) as gateway:
        await gateway.add("ann")
        await reply(gateway, "before")
        await gateway.call(REPORT_USAGE.name, "ann", key="u", spending={}, edits=["a.py"])
        await reply(gateway, "edited")
        assert await gateway.hub.until(
            lambda: turns_that_fired(gateway, "before", "edited"), PATIENCE
        )
        assert turns_that_fired(gateway, "before", "edited") == ["edited"]


async def test_a_turn_that_a_trigger_has_started_fires_nothing():
    trigger = {"turn_end": "ann", "message": "Look.", "budget": {"turns": 5}}
    async with open_gateway(triggers={"lint": trigger}) as gateway:
        await gateway.add("ann")
        await reply(gateway, "first")
        assert await gateway.hub.until(lambda: gateway.hub.room.seat("ann").waiting, PATIENCE)
        prompt = (await gateway.call("sidecar.claim", "ann", roster=None))["prompt"]
        await reply(gateway, "second", messages=prompt["messages"])
        await reply(gateway, "third")  # turns fire in order, so this one shows that both are done
        keys = "first", "second", "third"
        assert await gateway.hub.until(lambda: len(turns_that_fired(gateway, *keys)) > 1, PATIENCE)
        assert turns_that_fired(gateway, *keys) == ["first", "third"]


async def test_a_room_with_no_such_trigger_stores_no_end_of_a_turn():
    async with open_gateway() as gateway:
        await gateway.add("ann")
        await reply(gateway, "first")
        assert "turn_ended" not in gateway.hub.journal.path.read_text()
