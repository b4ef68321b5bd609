"""The audit trail says what came of an action, and not what was asked for."""

import asyncio
import errno
import os
import subprocess
import sys
import threading

import pytest

from csp.config import access_levels, csp_toml
from csp.protocol.errors import Refused
from csp.security import audit
from csp.storage import files
from csp.storage.home import RoomHome
from tests.mcp.client.kit import old
from tests.support.hub import open_gateway

DIALOG = {"kind": "permission", "key": "k", "summary": "rm -r build", "verdicts": ["allow", "deny"]}
IMPATIENT = {"timeouts": {"heartbeat": 0.2}}


def trail():
    return [(entry["event"], entry["what"]) for entry in audit.read()]


async def show_a_dialog(gateway):
    await gateway.add("ann")
    await gateway.call("sidecar.report", "ann", state="asking", dialog=DIALOG)


async def begin_to_approve(gateway):
    """Return the call, which waits for the sidecar, and the id of the order that it was given."""
    await show_a_dialog(gateway)
    deciding = asyncio.create_task(gateway.call("approval.decide", id="a1", verdict="allow"))
    mail = await gateway.next("mail", lambda mail: mail["orders"])
    return deciding, mail["orders"][0]["id"]


def fill_the_disk(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


async def test_an_approval_is_allowed_only_once_its_sidecar_has_carried_it_out():
    async with open_gateway() as gateway:
        deciding, order = await begin_to_approve(gateway)
        assert trail() == [("unconfirmed", "approval.decide")]
        await gateway.call("sidecar.done", "ann", order=order)
        await deciding
        assert trail() == [("allowed", "approval.decide")]


@pytest.mark.parametrize("verdict", ["allow", "deny"])
async def test_an_answer_that_a_silent_sidecar_never_took_has_failed(verdict):
    async with open_gateway(**IMPATIENT) as gateway:
        await show_a_dialog(gateway)
        cause = await gateway.refusal("approval.decide", id="a1", verdict=verdict)
    [entry] = audit.read()
    assert (entry["event"], entry["detail"]) == (
        "failed",
        f"{verdict} a1 (once), ann: rm -r build ({cause})",
    )


async def test_an_answer_that_the_sidecar_turns_down_has_failed():
    async with open_gateway() as gateway:
        deciding, order = await begin_to_approve(gateway)
        await gateway.call("sidecar.done", "ann", order=order, refusal="The dialog has closed.")
        with pytest.raises(Refused, match="has closed"):
            await deciding
    assert trail() == [("failed", "approval.decide")]


async def test_an_answer_whose_caller_hangs_up_is_unconfirmed():
    async with open_gateway() as gateway:
        deciding, _ = await begin_to_approve(gateway)
        deciding.cancel()
        await asyncio.wait([deciding])
    assert trail() == [("unconfirmed", "approval.decide")]


async def test_keys_that_never_reached_their_terminal_have_failed():
    async with open_gateway(**IMPATIENT) as gateway:
        await gateway.add("db", takes_keys=True)
        await gateway.refusal("terminal.press", seat="db", text="x")
    assert trail() == [("failed", "terminal.press")]


async def test_a_change_that_the_journal_could_not_store_has_failed(monkeypatch):
    with pytest.raises(Refused, match="Nothing was stored"):  # noqa: PT012
        async with open_gateway() as gateway:
            await gateway.hub.synced()
            monkeypatch.setattr(gateway.hub.journal, "_write", fill_the_disk)
            await gateway.call("budget.set", limits={"cost": 1})
    assert trail() == [("failed", "budget.set")]


async def test_a_call_that_its_server_dies_of_has_failed():
    async with open_gateway(servers={"s": old()}) as gateway:
        await gateway.refusal("tool.call", name="s__crash")
        await gateway.parts.tools.close()
    assert trail() == [("failed", "tool.call")]


def test_trust_and_access_that_could_not_be_stored_have_failed(monkeypatch):
    room = RoomHome.create()
    csp_toml.project_file().write_text("hop_limit = 2\n")
    monkeypatch.setattr(files, "write_private", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        csp_toml.trust(csp_toml.project_file())
    with pytest.raises(OSError, match="No space"):
        access_levels.choose(room, "ann", access_levels.Access(level="full"))
    assert trail() == [("failed", "trust"), ("failed", "access")]


def test_an_action_that_a_crash_cuts_off_stays_on_record_in_its_place():
    action = "audit.recording('allowed', 'ann', 'second')"
    crash = f"import os\nfrom csp.security import audit\nwith {action}: os._exit(0)"
    audit.write("allowed", "ann", "first")
    subprocess.run([sys.executable, "-c", crash], check=True)
    audit.write("allowed", "ann", "third")
    assert trail() == [("allowed", "first"), ("unconfirmed", "second"), ("allowed", "third")]


async def test_a_slow_disk_under_the_trail_does_not_hold_up_the_room(monkeypatch):
    is_released = threading.Event()
    monkeypatch.setattr(audit, "sync", is_released.wait)
    async with open_gateway() as gateway:
        with files.lock(audit.path().with_suffix(".lock")):  # as an earlier release takes it
            await gateway.call("budget.set", limits={"cost": 1})
            assert (await gateway.call("room.status"))["room"]
        is_released.set()
    assert trail() == [("allowed", "budget.set")]
