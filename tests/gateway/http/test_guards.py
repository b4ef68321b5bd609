"""The door, tokens, limits and the audit trail, against a gateway process."""

import asyncio
import contextlib
import json

import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families

from csp.protocol import limits
from csp.protocol.errors import Code
from tests.support.api import next_notification, open_api, request


async def test_a_request_needs_a_token_and_a_known_host_and_origin(sandbox):
    sandbox.configure(
        'allowed_hosts = ["Box.example"]\nallowed_origins = ["http://localhost:3000/"]'
    )
    async with open_api(sandbox) as api:

        async def status(path, headers):
            return (await api.fetch(path, headers)).status

        assert await status("/health", {"X-Auth-Token": api.owner}) == 200
        for path in ("/health", "/metrics", "/rpc"):
            assert await status(path, {}) == 401
            assert await status(f"{path}?token={api.owner}", api.headers("wrong")) == 401
            for foreign in (
                {"Origin": "http://evil.example"},
                {"Origin": "null"},
                {"Origin": "http://localhost:3001"},
                {"Origin": "http://evil.example", "Host": "evil.example"},
                {"Host": "localhost.evil.example"},
            ):
                assert await status(path, api.headers() | foreign) == 403
        proxied = {"Host": "box.example:443", "Origin": "https://box.example:443"}
        assert await status("/health", api.headers() | proxied) == 200

        for origin, echoed in (("http://localhost:3000", True), ("http://evil.example", False)):
            asked = await api.fetch("/rpc", {"Origin": origin}, "OPTIONS")
            answer = await api.fetch("/health", api.headers() | {"Origin": origin})
            for headers in (asked.headers, answer.headers):
                assert (headers.get("Access-Control-Allow-Origin") == origin) == echoed


async def test_failures_are_throttled_and_audited_and_lock_out_no_valid_token(api):
    answers = [await api.fetch("/health", api.headers(f"guess-{n}")) for n in range(200)]
    assert [answer.status for answer in answers[:20]] == [401] * 20
    throttled = [answer for answer in answers if answer.status == 429]
    assert len(throttled) > 100
    assert int(throttled[0].headers["Retry-After"]) >= 1
    assert "seq" in await api.call("message.send", content="still here")

    api.sandbox.csp("down")
    entries = api.audit("--event", "refused")
    assert sum(entry["times"] for entry in entries) == 200
    assert len(entries) < 10
    assert "guess" not in json.dumps(entries)


async def test_a_scoped_token_does_only_that_outlives_a_crash_and_can_be_revoked(api):
    csp = api.sandbox.csp
    made = csp("token", "--scope", "journal.*,message.send", "--json").stdout
    token, token_id = json.loads(made)["token"], json.loads(made)["id"]
    assert not any(token in path.read_text() for path in api.sandbox.room.tokens.iterdir())
    api.crash()
    assert "seq" in await api.call("message.send", token, content="hi")
    for method in ("message.list", "token.create", "seat.add"):
        assert (await api.call(method, token))["code"] == Code.FORBIDDEN
    assert (await api.fetch("/metrics", api.headers(token))).status == 403
    for scope, cause in (("token.create", "hands out"), ("mesage.send", "message.send?")):
        assert cause in csp("token", "--scope", scope, status=1).stderr
    useless = csp("token", "--role", "viewer", "--scope", "message.send", status=1)
    assert "viewer cannot use message.send" in useless.stderr
    runner, mode = await api.token(scopes=["run.*"]), "steps: [{run: 'cat tokens/human'}]"
    refused = await api.call("run.start", runner, mode="mine", topic="x", source=mode)
    assert refused["code"] == Code.FORBIDDEN
    wide = await api.token(scopes=["token.*", "seat.*"])
    assert (await api.call("token.create", wide))["code"] == Code.FORBIDDEN

    listed = csp("token", "list").stdout
    assert "journal.subscribe, journal.wait, message.send" in listed
    assert token_id in listed
    assert "csp_" not in listed
    async with api.socket("journal.subscribe", token) as socket:
        await next_notification(socket)
        await api.call("token.revoke", id=token_id)
        async for _ in socket:
            pass
        assert socket.close_code == aiohttp.WSCloseCode.POLICY_VIOLATION
    api.crash()
    assert (await api.call("message.send", token, content="hi"))["code"] == Code.UNAUTHENTICATED
    trail = [(entry["event"], entry["who"], entry["what"]) for entry in api.audit()]
    assert ("refused", token_id, "message.list") in trail
    assert ("allowed", "human", "token.revoke") in trail


async def test_revoking_the_owners_token_makes_another_and_a_sidecars_is_refused(api):
    await api.call("seat.add", name="ann", profile="any")
    assert "csp remove ann" in api.sandbox.csp("token", "revoke", "ann", status=1).stderr
    api.sandbox.csp("token", "revoke", "human")
    assert (await api.call("room.status"))["code"] == Code.UNAUTHENTICATED
    assert "seats" in await api.call("room.status", api.sandbox.csp("token").stdout.strip())


async def test_a_flood_is_stopped_and_the_human_and_the_others_are_heard(api):
    flooder, other = await api.token(role="agent"), await api.token(role="agent", name="other")
    first = await api.call("message.send", flooder, content="first", key="k")
    flood = [request("message.send", {"content": "spam"})] * limits.MAX_BATCH
    answers = [answer for _ in range(4) for answer in await api.post(flood, flooder)]
    refusals = [answer["error"] for answer in answers if "error" in answer]
    assert len(refusals) > 200
    assert refusals[0]["code"] == Code.LIMITED
    assert "120 messages a minute" in refusals[0]["message"]
    assert await api.call("message.send", flooder, content="first", key="k") == first
    assert "seq" in await api.call("message.send", other, content="hi")
    as_the_human = [*await api.post(flood), *await api.post(flood)]
    assert all("result" in answer for answer in as_the_human)


async def test_each_stated_limit_has_a_refusal_that_names_it(api):
    def nested(levels):
        return '{"jsonrpc":"2.0","id":1,"method":"room.status","params":%s}' % (
            "[" * levels + "1" + "]" * levels
        )

    for body, cause in (
        (nested(limits.MAX_NESTING), "16 levels"),
        (nested(500_000), "16 levels"),
        ([request("room.status")] * (limits.MAX_BATCH + 1), "100 requests"),
        (request("message.send", {f"k{n}": 0 for n in range(30_000)}), "20,000 values"),
        (request("message.send", {"content": "x" * (2**20 + 1)}), "1,048,576"),
        (request("message.list", {"limit": limits.MAX_PAGE + 1}), "1000"),
    ):
        assert cause in (await api.post(body))["error"]["message"]
    assert "seq" in await api.call("message.send", content="\x01" * (2**20 - 1) + "x")

    host, port = api.url.removeprefix("http://").split(":")
    reader, writer = await asyncio.open_connection(host, port)
    head = f"POST /rpc HTTP/1.1\r\nHost: {host}\r\nX-Auth-Token: {api.owner}\r\n"
    writer.write(f"{head}Content-Length: {10**9}\r\n\r\n".encode())
    assert b" 413 " in await reader.readline()
    writer.close()


async def test_one_tokens_connections_leave_room_for_the_others(api):
    viewer = await api.token(role="viewer")
    async with contextlib.AsyncExitStack() as stack:
        for _ in range(limits.MAX_CONNECTIONS):
            await stack.enter_async_context(api.connect(viewer))
        with pytest.raises(aiohttp.WSServerHandshakeError, match="429"):
            await api.connect(viewer)
        assert "256 connections" in (await api.call("room.status", viewer))["message"]
        assert "seats" in await api.call("room.status")


async def test_metrics_count_queue_and_time(api):
    token = (await api.call("seat.add", name="ann", profile="any"))["token"]
    seq = (await api.call("message.send", content="private words", to=["ann"]))["seq"]
    async with api.connect(token) as socket:
        for method, params in (
            ("sidecar.attach", {"sidecar": "s", "pid": 1}),
            ("sidecar.claim", {"roster": None}),
            ("sidecar.progress", {"messages": [seq], "state": "submitted"}),
        ):
            await socket.send_json(request(method, params, id=method))
        while (await socket.receive_json()).get("id") != method:
            pass
    await api.call("message.send", content="more", to=["ann"])
    await api.call("message.send", content="")

    text = await (await api.fetch("/metrics", api.headers())).text()
    families = text_string_to_metric_families(text)
    found = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert found["csp_records_total", "message"] == 2
    assert found["csp_call_seconds_count", "message.send"] == 2
    assert found["csp_queue_depth", "ann"] == 1
    assert found["csp_delivery_seconds_count",] == 1
    assert found["csp_refusals_total", "refused"] == 1
    assert "private" not in text


async def test_a_request_that_cannot_be_parsed_leaves_no_token_in_the_log(api):
    reader, writer = await asyncio.open_connection("127.0.0.1", int(api.url.rpartition(":")[2]))
    writer.write(f"GET /health HTTP/1.1\r\nAuthorization: Bearer {api.owner}\r\r\n\r\n".encode())
    assert b"400" in await reader.readline()
    writer.close()
    log = api.sandbox.room.logs / "gateway.log"
    api.sandbox.until(lambda: "a request failed" in log.read_text())
    assert api.owner not in log.read_text()
