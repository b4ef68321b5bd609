"""A call whose answer is lost is sent again only if that can do no harm."""

import asyncio
import json
import socket
import socketserver
import threading
from http.server import BaseHTTPRequestHandler

import pytest

from csp.cli.main import main
from csp.client import http_sync, rpc
from csp.client.retries import CutOff
from csp.protocol import methods
from csp.protocol.rooms import After
from csp.protocol.tools import CallTool
from csp.storage import files
from csp.storage.home import RoomHome


class LosesItsFirstAnswer(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.calls.append(json.loads(body)["method"])
        if len(self.server.calls) > 1:
            self.wfile.write(b'HTTP/1.0 200 OK\r\n\r\n{"result": {"seq": 7}}')


@pytest.fixture
def calls():
    room = RoomHome.create()
    address = ("127.0.0.1", 0)
    with (
        files.lock(room.gateway_lock),
        socketserver.TCPServer(address, LosesItsFirstAnswer) as server,
    ):
        server.calls = []
        files.write_private(room.url_file, f"http://127.0.0.1:{server.server_address[1]}")
        files.write_private(room.tokens / "human", "token")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.calls
        server.shutdown()


@pytest.mark.parametrize(
    "command",
    [
        "token --scope room.status",
        "approve a1",
        "deny a1",
        "token revoke ci",
        "rules revoke r1",
        "retry 3",
    ],
)
def test_a_command_that_acts_is_sent_once_and_says_that_its_outcome_is_unknown(
    calls, capsys, command
):
    assert main(command.split()) == 1
    assert len(calls) == 1
    assert "may have taken effect" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("method", "params"),
    [("room.status", {}), ("message.send", {"key": "k"}), ("token.create", {})],
)
def test_a_call_that_cannot_act_twice_is_sent_again(calls, method, params):
    assert http_sync.call(RoomHome.find(), method, params) == {"seq": 7}
    assert calls == [method, method]


async def test_a_long_call_that_may_be_repeated_is_sent_again_and_never_to_a_proxy(
    calls, monkeypatch
):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        proxy.setblocking(False)
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        async with asyncio.timeout(30):
            answer = await rpc.call_async(RoomHome.find(), methods.WAIT, After(), "token")
        with pytest.raises(BlockingIOError):
            proxy.accept()
    assert answer.seq == 7
    assert calls == ["journal.wait", "journal.wait"]


async def test_a_long_call_that_acts_is_sent_once(calls):
    with pytest.raises(CutOff, match="may have taken effect"):
        await rpc.call_async(RoomHome.find(), methods.CALL_TOOL, CallTool(name="deploy"), "token")
    assert calls == ["tool.call"]


def test_an_argument_that_the_method_refuses_is_named_in_one_line(calls, capsys):
    assert main(["memory", "forget", "a" * 501]) == 1
    assert capsys.readouterr().err == "csp: id: String should have at most 500 characters\n"
    assert not calls
