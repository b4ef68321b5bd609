"""The claims of the security pages that no test of another topic shows."""

import base64
import json
import re
from base64 import b64encode, encodebytes, urlsafe_b64encode
from unittest import mock
from urllib.parse import quote

import aiohttp

from csp.cli.main import main
from csp.config import csp_toml
from csp.gateway.auth import scopes
from csp.launcher import tmux
from csp.protocol import limits, methods
from csp.protocol.errors import Code
from csp.protocol.sidecar import EndTurn
from csp.protocol.text import MAX_MESSAGE_BYTES
from csp.security import audit, exposure
from csp.security.masks import Mask
from csp.storage.home import RoomHome
from tests.support.api import open_api, request
from tests.support.seat import TEXT, Bench, box
from tools.install.sources import ROOT, source_files

MANUAL = (ROOT / "docs/reference/security.md").read_text()
WORDS = "private \x1b[31mwords"


def mode_of(path):
    return path.stat().st_mode & 0o777


async def test_a_gateway_keeps_to_itself_and_to_its_limits(sandbox):
    """The scenes share one gateway, since its start costs more than they do."""
    sandbox.configure("rate_limit = 1")
    async with open_api(sandbox) as api:
        assert [found.address for found in exposure.listeners(api.process.pid)] == ["127.0.0.1"]
        policy = (await api.fetch("/", {})).headers["Content-Security-Policy"].split("; ")
        assert {"frame-ancestors 'none'", "require-trusted-types-for 'script'"} <= set(policy)
        await refuses_with_the_stated_codes(api)
        await limits_the_rate_of_runs_and_tools(api)
        tokens = await voids_every_token_of_a_removed_seat(api)

        await api.call("message.send", content=WORDS)
        as_json = sandbox.csp("log", "--json").stdout
        assert (json.loads(as_json)["content"], "\x1b" in as_json) == (WORDS, False)

        room = sandbox.room
        assert (mode_of(room.path), mode_of(room.tokens)) == (0o700, 0o700)
        assert len(base64.urlsafe_b64decode(api.owner.removeprefix("csp_") + "=")) * 8 == 256
        kept = [room.journal, *room.logs.iterdir(), sandbox.root / "csp" / "audit.jsonl"]
        assert not [path for path in kept for token in tokens if token in path.read_text()]


async def refuses_with_the_stated_codes(api):
    too_long = await api.call("message.send", content="x" * (MAX_MESSAGE_BYTES + 1))
    too_many = await api.post([request("room.status")] * (limits.MAX_BATCH + 1))
    assert (too_long["code"], too_many["error"]["code"]) == (-32003, -32600)
    # Only a frame's head is sent, since the gateway does not wait for the rest.
    async with api.connect() as socket:
        head = b"\x81\xff" + (limits.MAX_REQUEST_BYTES + 1).to_bytes(8) + bytes(4)
        socket._writer.transport.write(head)
        closing = await socket.receive()
    assert (closing.type, closing.data) == (aiohttp.WSMsgType.CLOSE, 1009)


async def limits_the_rate_of_runs_and_tools(api):
    seat = await api.call("seat.add", name="lead", profile="any", role="orchestrator")
    for name in ("ann", "bob"):
        await api.call("seat.add", name=name, profile="any")
    assert (await api.call("tool.call", seat["token"], name="none"))["code"] != -32005
    assert (await api.call("tool.call", seat["token"], name="none"))["code"] == -32005
    assert (await api.call("run.start", seat["token"], mode="debate", topic="x"))["code"] == -32005


async def voids_every_token_of_a_removed_seat(api):
    own = api.sandbox.csp("token", "--role", "agent", "--name", "ci").stdout.strip()
    scoped = await api.token(role="agent", name="ci", scopes=["room.*"])
    status = await api.call("room.status", scoped)
    assert ("ci" in [seat["id"] for seat in status["seats"]], status["guests"]["ci"]) == (
        False,
        "agent",
    )
    await api.call("seat.remove", seat="ci")
    for token in (own, scoped):
        assert (await api.call("room.status", token))["code"] == Code.UNAUTHENTICATED
    return [api.owner, own, scoped]


async def test_what_the_owner_allows_is_audited_with_no_message(sandbox):
    sandbox.configure("hop_limit = 1")
    trail = sandbox.root / "csp" / "audit.jsonl"
    async with open_api(sandbox) as api:
        ann, bob = [(await api.call("seat.add", name=n, profile="any"))["token"] for n in "ab"]
        async with api.connect(ann) as socket:
            for method, params in (
                ("sidecar.attach", {"sidecar": "s", "pid": 1, "takes_keys": True}),
                ("sidecar.report", {"state": "unknown"}),
            ):
                await socket.send_json(request(method, params, id=method))
            while (await socket.receive_json()).get("id") != method:
                pass
            await api.call("message.send", content=WORDS, to=["a"])
            sandbox.call("seat.force", seat="a")
            sandbox.call("terminal.grant", seat="a", to="b", access="type")
            async with api.socket("terminal.press", bob, seat="a", text="private"):
                while not (orders := (await socket.receive_json()).get("params", {}).get("orders")):
                    pass
                await socket.send_json(request("sidecar.done", {"order": orders[0]["id"]}))
                sandbox.until(lambda: "terminal.press" in trail.read_text())
            for _ in range(2):
                await api.call("message.send", bob, content=WORDS, to=["a"])
            await api.call("room.continue")
        await api.call("budget.set", limits={"cost": 1})
        await api.token(role="viewer")
        code = (await api.call("link.create"))["url"].partition("#")[2]
        await api.fetch("/enter", {}, "POST", json={"code": code})
        await api.fetch("/health", api.headers() | {"Host": "other.example"})
        await api.fetch("/metrics", api.headers() | {"Origin": "http://other.example"})
        await api.fetch("/enter", {}, "POST", json={"code": code})

    text = trail.read_text()
    header, *entries = text.splitlines()
    assert f"`{header}`" in MANUAL
    entries = [json.loads(entry) for entry in entries]
    fields = ("timestamp", "room", "event", "who", "what", "detail", "times")
    assert {tuple(entry) for entry in entries} == {fields}
    assert [entry["what"] for entry in entries if entry["event"] == "allowed"] == [
        *("seat.force", "terminal.grant", "terminal.press", "room.continue", "budget.set"),
        *("token.create", "link.create", "POST /enter"),
    ]
    refused = [entry["what"] for entry in entries if entry["event"] == "refused"]
    assert refused == ["GET /health", "GET /metrics", "POST /enter"]
    assert ("private" in text, code in text) == (False, False)


async def test_a_summary_is_masked_and_a_limit_is_audited(sandbox):
    sandbox.configure("rate_limit = 1")
    async with open_api(sandbox) as api:
        ann = (await api.call("seat.add", name="ann", profile="any"))["token"]
        asked = {"tool": "shell", "summary": f"echo {ann}", "detail": ""}
        async with api.socket("approval.ask", ann, **asked):
            waiting = sandbox.until(lambda: sandbox.call("approval.list")["approvals"])
            await api.call("approval.decide", id=waiting[0]["id"], verdict="deny")
        await api.call("message.send", ann, content="one too many")
        denial, limit = api.audit("--event", "refused")
    assert denial["detail"].endswith("echo [token]")
    assert (limit["who"], limit["what"]) == ("ann", "message.send")


def test_trust_and_the_storing_and_removal_of_a_key_are_audited(monkeypatch, tmp_path):
    csp_toml.project_file().write_text("hop_limit = 2\n")
    csp_toml.trust(csp_toml.project_file())
    (tmp_path / "key").write_text("sk-0123456789")
    with (tmp_path / "key").open() as piped:
        monkeypatch.setattr("sys.stdin", piped)
        assert [main(["keys", action, "FIRST"]) for action in ("set", "remove")] == [0, 0]
    trail = [(entry["event"], entry["what"]) for entry in audit.read()]
    assert trail == [("allowed", "trust"), ("secret", "keys set"), ("secret", "keys remove")]


def test_no_further_route_is_open_without_a_token():
    code = "".join(path.read_text() for path in source_files().values() if path.suffix == ".py")
    assert set(re.findall(r'(?:OpenRoute|add_route)\(\s*"(\w+)",\s*"(.*?)"', code)) == {
        *(("GET", "/"), ("GET", "/static/{name:.+}"), ("GET", "/enter")),
        *(("POST", "/enter"), ("POST", "/hooks/{name}"), ("OPTIONS", "/rpc")),
    }
    assert code.count(".router.") == 2  # the door's own, and that for OPTIONS


def test_no_scope_covers_a_method_that_returns_a_token_or_a_link():
    families = {name.partition(".")[0] + ".*" for name in methods.METHODS} - {"link.*", "key.*"}
    covered = set()
    for role in ("owner", "agent"):
        usable = [m.name for m in methods.METHODS.values() if role in m.roles]
        wanted = [f for f in families if any(name.startswith(f[:-1]) for name in usable)]
        covered.update(scopes.expand(wanted, role))
    assert methods.METHODS.keys() - covered == {
        "token.create",
        "seat.add",
        "link.create",
        "key.get",
    }
    schemas = {name: str(methods.METHODS[name].result.model_json_schema()) for name in covered}
    assert [name for name, schema in schemas.items() if "'token'" in schema] == []


def test_a_key_is_masked_from_8_characters_on():
    mask = Mask({"SHORT": "seven77", "LONG": "eight888"})
    assert mask.text("seven77 eight888") == "seven77 [key:LONG]"


def test_a_key_is_masked_when_it_is_encoded_or_wrapped():
    key = 'sk-Zm9v/YmFy+"baz"?~>0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJ'
    mask, data = Mask({"K": key}), key.encode()
    whole = [quote(key, safe=""), json.dumps(key)[1:-1], data.hex(), b64encode(data).decode()]
    assert {mask.text(f"({form})") for form in whole} == {"([key:K])"}
    for start in (b"a:", b"ab:", b"abc:"):
        for encode in (b64encode, urlsafe_b64encode, encodebytes):  # the last wraps its lines
            masked = mask.text(encode(start + data + b"\n").decode())
            assert "[key:K]" in masked
            assert len(masked) < 20

    wrapped = Mask({"K": "sk-0123456789abcdef"}).text("│ a sk-01234 │\n│ 56789abcdef b")
    assert wrapped == "│ a [key:K] b"


def test_a_panes_environment_goes_by_a_private_file_and_not_through_tmux(monkeypatch):
    monkeypatch.setenv("API_KEY", "s3cret")
    room = RoomHome.find()
    with mock.patch.object(tmux.Session, "_run") as told_to_tmux:
        tmux.Session(room, "/no/server", "$0").start(
            tmux.Pane("%1", "@0", 1, "ann", False), ["cat"]
        )
    (file,) = (room.path / "launch").iterdir()
    assert (mode_of(file), "s3cret" in file.read_text()) == (0o600, True)
    assert "s3cret" not in str(told_to_tmux.call_args_list)


def test_a_reply_beyond_the_limit_is_cut_in_the_middle():
    seat = Bench()
    seat.show(box())
    seat.show(report="idle")
    seat.mail()
    seat.offer()
    seat.show(box(TEXT))
    seat.show(box(), "working")
    seat.hook("UserPromptSubmit", TEXT)
    seat.hook("Stop", f"first{'.' * MAX_MESSAGE_BYTES}last")
    seat.show(report="done")
    seat.wait(60)
    (ending,) = seat.of(EndTurn)
    assert re.fullmatch(r"first\.+\n\[\.\.\. \d+ characters cut \.\.\.\]\n\.+last", ending.reply)
    assert len(ending.reply) <= MAX_MESSAGE_BYTES


def test_the_manuals_limits_are_those_of_the_code():
    settings = csp_toml.Config()
    for stated in (
        f"| {MAX_MESSAGE_BYTES >> 20} MiB of UTF-8",
        f"| {limits.MAX_REQUEST_BYTES >> 20} MiB |",
        f"| {limits.MAX_NESTING} levels |",
        f"| {limits.MAX_VALUES:,} values |",
        f"| {limits.MAX_BATCH} requests |",
        f"| {settings.rate_limit} at once, then {settings.rate_limit} a minute",
        f"| {limits.MAX_WAITING:,}, or {limits.MAX_WAITING_FOR_OWNERS:,} if an owner sends |",
        f"| {limits.MAX_CONNECTIONS} |",
        f"| {limits.MAX_PENDING_CONNECTIONS}, for {settings.timeouts.start:g} s each |",
    ):
        assert stated in MANUAL
