"""What `csp mcp` answers on the wire. The SDK's own schemas judge each result."""

import json
import subprocess

import pytest
from mcp_types import methods, version

from csp.mcp.server import session

VERSION = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"


class Wire:
    def __init__(self, sandbox):
        self.server = sandbox.start("csp", "mcp", stdin=subprocess.PIPE)

    def write(self, line):
        print(line, file=self.server.stdin, flush=True)

    def send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}))

    def read(self):
        return json.loads(self.server.stdout.readline())

    def ask(self, method, **params):
        self.send(id=1, method=method, params=params)
        return self.read()

    def result(self, spoken, method, **params):
        result = self.ask(method, **params)["result"]
        methods.validate_server_result(method, spoken, result)
        return result

    def code(self, method, **params):
        return self.ask(method, **params)["error"]["code"]


@pytest.fixture
def wire(sandbox):
    return Wire(sandbox)


def stateless(spoken="2026-07-28"):
    return {VERSION: spoken, CAPABILITIES: {}}


def test_every_version_of_the_sdk_is_served():
    served = (*session.HANDSHAKE_VERSIONS, *session.STATELESS_VERSIONS)
    assert served == version.KNOWN_PROTOCOL_VERSIONS


def test_a_handshake_agrees_on_a_version_and_a_closed_room_still_lists_its_tools(wire):
    assert wire.code("tools/list") == -32602
    for asked in (*session.HANDSHAKE_VERSIONS, "2030-01-01"):
        agreed = min(asked, session.HANDSHAKE_VERSIONS[-1])
        assert wire.result(agreed, "initialize", protocolVersion=asked)["protocolVersion"] == agreed
        assert wire.result(agreed, "ping") == {}
        assert wire.result(agreed, "tools/list")["tools"][0]["name"] == "send"
        called = wire.result(agreed, "tools/call", name="status")
        assert called["isError"]
        assert "is not open" in called["content"][0]["text"]
    assert wire.code("tools/list", _meta=stateless()) == -32600


def test_each_stateless_request_names_its_version(wire):
    found = wire.result("2026-07-28", "server/discover", _meta=stateless())
    assert found["supportedVersions"] == ["2026-07-28"]
    assert wire.result("2026-07-28", "tools/list", _meta=stateless())["tools"]
    assert wire.code("tools/list") == -32602
    assert wire.code("ping", _meta=stateless()) == -32601
    assert wire.code("initialize", protocolVersion="2025-11-25") == -32022
    refusal = wire.ask("tools/list", _meta=stateless("2030-01-01"))["error"]
    assert refusal["data"] == {"supported": ["2026-07-28"], "requested": "2030-01-01"}


def test_a_cancelled_request_gets_no_answer_and_an_open_one_ends_with_the_input(wire):
    params = {"_meta": stateless(), "notifications": {"toolsListChanged": True}}
    for name in ("cancelled", "open"):
        wire.send(id=name, method="subscriptions/listen", params=params)
        assert wire.read()["params"]["notifications"] == {"toolsListChanged": True}
    wire.send(method="notifications/cancelled", params={"requestId": "cancelled"})
    wire.server.stdin.close()
    answers = [json.loads(line) for line in wire.server.stdout]
    assert [(answer["id"], answer["error"]["code"]) for answer in answers] == [("open", -32000)]
    assert wire.server.wait() == 0


def test_bad_input_does_not_stop_the_server(wire):
    for skipped in ("", "{broken", "[]", "[" * 100_000, '{"id": 3, "result": {}}'):
        wire.write(skipped)
    wire.send(method="notifications/cancelled", params={"requestId": []})
    wire.send(id=2, method="ping", params=[1])
    assert wire.read()["error"]["code"] == -32600
    assert wire.code("initialize") == -32602
    assert "result" in wire.ask("initialize", protocolVersion="2025-11-25")
    assert wire.code("tools/call", name="send", arguments="text") == -32602
    assert wire.code("prompts/list") == -32601
