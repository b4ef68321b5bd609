"""A command whose answer was lost can be sent again with its key."""

import asyncio

import pytest

from csp.gateway.rpc.handlers.registry import HANDLERS
from csp.gateway.services import entered_lines
from csp.storage import files
from tests.gateway.journal.test_full_disk import no_space
from tests.support.hub import open_gateway


async def test_a_resent_end_does_not_end_the_next_run():
    async with open_gateway() as gateway:
        for seat in ("ann", "bob"):
            await gateway.add(seat)
        await gateway.call("run.start", mode="debate", topic="Tabs?")
        await gateway.call("line.enter", text="/end", key="first")
        second = await gateway.call("run.start", mode="debate", topic="Spaces?")
        await gateway.call("line.enter", text="/end", key="first")
        assert (await gateway.call("room.status"))["mode"]["run"] == second["run"]
        await gateway.call("line.enter", text="/end", key="second")
        assert not (await gateway.call("room.status"))["mode"]["run"]


async def test_a_resent_command_gets_its_first_answer_and_undoes_no_later_one():
    async with open_gateway() as gateway:
        await gateway.add("ann")
        first = await gateway.call("line.enter", text="/pause ann", key="first")
        await gateway.call("line.enter", text="/resume ann", key="second")
        assert await gateway.call("line.enter", text="/pause ann", key="first") == first
        assert not gateway.hub.room.state.seats["ann"].paused


async def test_the_same_words_for_another_run_are_a_new_command():
    async with open_gateway() as gateway:
        for seat in ("ann", "bob"):
            await gateway.add(seat)
        for topic in ("Tabs?", "Spaces?"):
            run = await gateway.call("run.start", mode="debate", topic=topic)
            await gateway.call("line.enter", text="/end", key="first", in_view=run)
            assert not (await gateway.call("room.status"))["mode"]["run"]


async def enter(gateway, text, key):
    output = (await gateway.call("line.enter", text=text, key=key))["output"]
    return "".join(block["text"] for block in output)


async def test_a_command_does_not_act_again_after_a_restart_or_a_torn_write():
    async with open_gateway() as gateway:
        await gateway.add("ann")
        await enter(gateway, "/share ann", "first")
        files.append_unsynced(gateway.parts.home.entered, b'\n{"dige')
        await enter(gateway, "/pause ann", "second")
        await gateway.call("seat.configure", seats=["ann"], paused=False, shared=False)
    async with open_gateway() as gateway:
        assert "has already run" in await enter(gateway, "/share ann", "first")
        assert "has already run" in await enter(gateway, "/pause ann", "second")
        ann = gateway.hub.room.state.seats["ann"]
        assert (ann.paused, ann.shared) == (False, False)


async def test_a_command_does_not_act_again_once_its_answer_is_forgotten(monkeypatch):
    monkeypatch.setattr(entered_lines, "_ANSWERS_KEPT", 1)
    async with open_gateway() as gateway:
        await gateway.add("ann")
        await enter(gateway, "/pause ann", "first")
        await enter(gateway, "/resume ann", "second")
        assert "has already run" in await enter(gateway, "/pause ann", "first")
        assert not gateway.hub.room.state.seats["ann"].paused


@pytest.fixture
def slow(monkeypatch):
    """Has /continue put an event in this queue, and wait until that is set."""
    calls, real = asyncio.Queue(), HANDLERS["room.continue"]

    async def handle(call, params):
        calls.put_nowait(may_end := asyncio.Event())
        await may_end.wait()
        return await real(call, params)

    monkeypatch.setitem(HANDLERS, "room.continue", handle)
    return calls


async def test_a_command_that_a_crash_cut_off_is_not_run_again_and_says_so(slow):
    async with open_gateway() as gateway:
        first = asyncio.create_task(enter(gateway, "/continue", "first"))
        await slow.get()
    assert first.cancelled()
    async with open_gateway() as gateway, asyncio.timeout(30):
        assert "may or may not have run" in await enter(gateway, "/continue", "first")


async def test_a_command_that_is_resent_while_it_runs_gets_the_same_answer(slow):
    async with open_gateway() as gateway, asyncio.timeout(30):
        both = asyncio.gather(*(enter(gateway, "/continue", "first") for _ in range(2)))
        (await slow.get()).set()
        assert await both == ["Nothing was held."] * 2


async def test_a_command_that_was_refused_can_be_sent_again():
    async with open_gateway() as gateway:
        assert "ann" in await gateway.refusal("line.enter", text="/pause ann", key="first")
    async with open_gateway() as gateway:
        await gateway.add("ann")
        assert await enter(gateway, "/pause ann", "first") == "Paused ann."


async def test_on_a_full_disk_only_a_command_that_reads_is_run(monkeypatch):
    async with open_gateway() as gateway:
        await gateway.add("ann")
        monkeypatch.setattr(files, "append_private", no_space)
        await enter(gateway, "/status", "first")
        assert "No space" in await gateway.refusal("line.enter", text="/pause ann", key="second")
        assert not gateway.hub.room.state.seats["ann"].paused
