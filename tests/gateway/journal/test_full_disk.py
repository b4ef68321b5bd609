"""On a full disk the room can be read, and the commands name the disk."""

import errno
import os
import signal

import psutil
import pytest

from csp.cli.main import main
from csp.launcher import installed
from csp.protocol.records import Notice
from csp.storage import files
from tests.support.api import request
from tests.support.hub import open_gateway


def no_space(*_, **__):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


async def test_a_room_is_read_while_its_own_records_wait_for_space(monkeypatch):
    async with open_gateway() as gateway:
        await gateway.call("message.send", content="kept")
    with_space = files.try_space
    monkeypatch.setattr(files, "try_space", no_space)
    async with open_gateway() as gateway:
        gateway.hub.room.emit(Notice(text="A seat has gone offline."))
        assert "No space left" in await gateway.refusal("message.send", content="refused")
        assert "No space left" in await gateway.refusal("line.enter", text="refused")
        for method in ("room.status", "goal.list", "usage.get", "approval.list"):
            await gateway.call(method)
        assert gateway.hub.journal.head < gateway.hub.room.state.seq

        monkeypatch.setattr(files, "try_space", with_space)
        await gateway.call("message.send", content="later")
        stored = (await gateway.call("message.list"))["messages"]
        assert [message["content"] for message in stored] == ["kept", "later"]
        assert "A seat has gone offline." in await gateway.remarks()


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux can limit a process that is running")
async def test_a_gateway_whose_records_wait_for_space_still_stops(api):
    token = (await api.call("seat.add", name="ann", profile="any"))["token"]
    size = api.sandbox.room.journal.stat().st_size
    psutil.Process(api.process.pid).rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))
    api.sandbox.csp("send", "refused", status=1)
    api.sandbox.until(lambda: "Nothing can be stored" in api.sandbox.csp("status").stdout)
    async with api.socket("sidecar.attach", token, sidecar="s", pid=1) as socket:
        dialog = {"kind": "permission", "key": "k", "summary": "ls", "verdicts": ["allow"]}
        await socket.send_json(request("sidecar.report", {"state": "asking", "dialog": dialog}))
        api.sandbox.until(lambda: api.sandbox.call("approval.list")["approvals"])
    api.process.send_signal(signal.SIGTERM)
    api.sandbox.until(lambda: api.process.poll() == 0)


def test_doctor_names_the_disk(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(installed, "agents", list)  # no real CLI is asked for its version
    monkeypatch.setattr(files, "try_space", no_space)
    assert main(["doctor"]) == 1
    disk = next(path for path in tmp_path.parents if path.is_mount())
    assert f"The disk at {disk}, which contains" in capsys.readouterr().out
