"""The method table over real HTTP and WebSockets, against a gateway process."""

import asyncio
import json

import aiohttp
import psutil
import pytest

from csp.gateway.rpc.handlers import HANDLERS
from csp.protocol.errors import Code
from csp.protocol.methods import METHODS
from tests.support.api import Api, next_notification, request


async def test_discover_describes_every_method_and_each_has_a_handler(api):
    document = await api.call("rpc.discover")
    described = {method["name"]: method for method in document["methods"]}
    assert described.keys() == METHODS.keys() == HANDLERS.keys()
    assert (described["seat.add"]["x-internal"], described["message.send"]["x-internal"]) == (
        True,
        False,
    )
    assert described["message.send"]["params"][0] == {
        "name": "content",
        "required": True,
        "schema": {"title": "Content", "type": "string"},
    }


async def test_the_token_decides_who_speaks_and_what_they_may_do(api):
    viewer = api.sandbox.csp("token", "--role", "viewer").stdout.strip()
    agent = (await api.call("seat.add", name="ann", profile="generic"))["token"]
    forged = await api.call("message.send", agent, content="hi", **{"from": "human"})
    assert forged["code"] == Code.INVALID_PARAMS
    await api.call("message.send", agent, content="hi", to=["human"])
    assert [m["from"] for m in (await api.call("message.list", viewer))["messages"]] == ["ann"]

    assert (await api.call("message.send", viewer, content="hi"))["code"] == Code.FORBIDDEN
    for method in ("token.create", "room.continue", "seat.configure", "sidecar.reply"):
        assert (await api.call(method, agent))["code"] == Code.FORBIDDEN
    await api.call("seat.remove", seat="ann")
    assert (await api.call("room.status", agent))["code"] == Code.UNAUTHENTICATED
    room = api.sandbox.root / "csp" / "rooms" / "work"
    assert {path.stat().st_mode & 0o777 for path in (room / "tokens").iterdir()} == {0o600}
    assert viewer not in (room / "journal.jsonl").read_text()


async def test_json_rpc_errors_batches_and_notifications(api):
    async def code(body):
        return (await api.post(body))["error"]["code"]

    assert await code("{oops") == Code.PARSE_ERROR
    for malformed in ([], 7, {"method": "room.status"}, request("room.status", id={})):
        assert await code(malformed) == Code.INVALID_REQUEST
    assert await code(request("room.stats")) == Code.METHOD_NOT_FOUND
    assert await code(request("message.send", {"content": {"an": "object"}})) == Code.INVALID_PARAMS
    assert await code(request("journal.subscribe")) == Code.REFUSED
    assert await code(request("journal.wait", {"after": 99})) == Code.REFUSED

    unanswered = request("message.send", {"content": "quietly"})
    del unanswered["id"]
    assert await api.post(unanswered) is None
    (listed, broken) = await api.post([unanswered, request("message.list", id="x"), 1])
    assert (listed["id"], len(listed["result"]["messages"])) == ("x", 2)
    assert broken["error"]["code"] == Code.INVALID_REQUEST


async def test_subscribers_and_keys_carry_on_across_a_crash(api):
    async def contents(socket, count):
        return [(await next_notification(socket))["content"] for _ in range(count)]

    first = await api.call("message.send", content="one", key="k")
    async with api.socket("journal.subscribe", after=first["seq"] - 1) as socket:
        await asyncio.gather(*(api.call("message.send", content=f"n{i}") for i in range(200)))
        heard = await contents(socket, 101)
    api.crash()

    assert await api.call("message.send", content="one", key="k") == first
    async with api.socket("journal.subscribe", after=first["seq"] + 100) as socket:
        await api.call("message.send", content="last")
        heard += await contents(socket, 101)
    assert heard == [message["content"] for message in api.sandbox.log()]
    assert len(set(heard)) == 202


async def test_a_quiet_seat_stays_and_one_that_misses_heartbeats_is_offline(sandbox):
    sandbox.configure("[timeouts]\nheartbeat = 1\n")
    async with aiohttp.ClientSession() as http:
        api = Api(sandbox, http)
        token = (await api.call("seat.add", name="ann", profile="generic"))["token"]
        url, headers = api.url + "/rpc", api.headers(token)
        async with http.ws_connect(url, headers=headers, autoping=False) as socket:
            await socket.send_json(request("sidecar.attach", {"sidecar": "s", "pid": 1}))
            await socket.send_json(request("sidecar.report", {"state": "idle"}))
            pings = 0
            while pings < 3:
                if (await socket.receive()).type == aiohttp.WSMsgType.PING:
                    await socket.pong()
                    pings += 1
            assert (await api.call("room.status"))["seats"][0]["state"] == "idle"
            await asyncio.to_thread(sandbox.await_state, "ann", "offline")


async def test_a_room_has_one_gateway(api):
    assert "has a gateway already" in api.sandbox.csp("gateway", status=1).stderr
    api.sandbox.csp("down")
    assert api.process.wait() == 0


async def test_an_agents_token_gets_nothing_sealed_and_steers_no_run(api):
    spy = (await api.call("token.create", role="agent"))["token"]
    await api.call("seat.add", name="ann", profile="any")
    source = "steps: [{ask: agents, sealed: true, prompt: BALLOT}]"
    start = {"mode": "m", "topic": "x", "source": source, "options": {"agents": "human,ann"}}
    assert (await api.call("run.start", spy, **start))["code"] == Code.FORBIDDEN
    await api.call("run.start", **start)
    head = (await api.call("message.send", content="SECRET"))["seq"]

    seen = [await api.call("message.get", spy, seq=seq) for seq in range(head + 1)]
    seen += [await api.call(name, spy) for name in ("message.list", "run.get", "room.status")]
    async with api.socket("journal.subscribe", spy) as socket:
        records = [await next_notification(socket) for _ in range(head)]
    assert [record["seq"] for record in records] == list(range(1, head + 1))
    assert not any(word in json.dumps([seen, records]) for word in ("SECRET", "BALLOT", "seed"))

    await api.call("run.end")
    assert (await api.call("message.list", spy))["messages"][0]["content"] == "SECRET"


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux can limit a process that is running")
async def test_a_full_disk_refuses_messages_loses_none_and_the_room_goes_on(api):
    """A limit on the size of files fails a write part of the way, as a full disk does."""
    await api.call("message.send", content="kept")
    anns = (await api.call("seat.add", name="ann", profile="any"))["token"]
    gateway, unlimited = psutil.Process(api.process.pid), (psutil.RLIM_INFINITY,) * 2
    size = api.sandbox.room.journal.stat().st_size
    gateway.rlimit(psutil.RLIMIT_FSIZE, (size + 20, psutil.RLIM_INFINITY))
    assert "Nothing was stored" in (await api.call("seat.remove", seat="ann"))["message"]
    for _ in range(2):
        assert "Nothing was stored" in api.sandbox.csp("send", "refused", status=1).stderr
        assert [message["content"] for message in api.sandbox.log()] == ["kept"]
    assert "Nothing can be stored" in api.sandbox.csp("status").stdout
    assert "no goal" in api.sandbox.csp("goal", "list").stdout
    assert "stores nothing" in api.sandbox.csp("doctor", status=1).stdout

    gateway.rlimit(psutil.RLIMIT_FSIZE, unlimited)
    api.sandbox.csp("send", "later")
    assert "seats" in await api.call("room.status", anns)
    api.crash()
    assert [message["content"] for message in api.sandbox.log()] == ["kept", "later"]
