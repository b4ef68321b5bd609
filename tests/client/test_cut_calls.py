"""A call whose answer is lost is sent again only if that can do no harm."""

import json
import socketserver
import threading

import pytest

from csp.cli.main import main
from csp.client import http_sync
from csp.storage import files
from csp.storage.home import RoomHome


class LosesItsFirstAnswer(socketserver.BaseRequestHandler):
    def handle(self):
        request = self.request.recv(65536)
        self.server.calls.append(json.loads(request.partition(b"\r\n\r\n")[2])["method"])
        if len(self.server.calls) > 1:
            self.request.sendall(b'HTTP/1.0 200 OK\r\n\r\n{"result": "answered"}')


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
    assert http_sync.call(RoomHome.find(), method, params) == "answered"
    assert calls == [method, method]
