"""What a signed webhook fires, and how it waits if it may not fire yet."""

import asyncio
import contextlib
import hmac
import json
import time
from urllib.parse import urlencode

import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from csp.gateway.triggers import firing, handlers, watcher, webhooks
from csp.gateway.triggers.start_work import TriggerEvent
from csp.gateway.triggers.state import TriggerHistory
from csp.gateway.triggers.watcher import TriggerWatcher
from csp.protocol.errors import Limited
from csp.security import audit, vault
from tests.support.hub import open_gateway
from tests.support.room import PureRoom
from tests.support.sandbox import PATIENCE

SECRET = "a long secret"
FORM = "application/x-www-form-urlencoded"
HOOK = {"webhook": "HOOK", "signature": "github", "message": "Look.", "budget": {"turns": 1}}


class Sender:
    def __init__(self, gateway, client):
        self.gateway, self._client = gateway, client

    async def post(self, text, **headers):
        signature = hmac.new(SECRET.encode(), text.encode(), "sha256").hexdigest()
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers["X-Hub-Signature-256"] = f"sha256={signature}"
        async with self._client.post("/hooks/deploy", data=text, headers=headers) as answer:
            return answer.status, await answer.json()

    def payloads(self):
        """Return the payload of each run that has started, in order."""
        lines = map(json.loads, self.gateway.hub.journal.path.read_text().splitlines())
        runs = [line for line in lines if line.get("kind") == "run_started"]
        return [run["setup"]["context"].split("\n")[-2] for run in runs]

    async def await_an_empty_backlog(self):
        hub = self.gateway.hub
        assert await hub.until(
            lambda: not hub.room.state.folds[TriggerHistory].of("deploy").waiting, PATIENCE
        )
        await hub.synced()


@contextlib.asynccontextmanager
async def open_sender(seat="ann", **keys):
    vault.put("HOOK", SECRET)
    async with open_gateway(triggers={"deploy": HOOK | keys}) as gateway:
        if seat in gateway.hub.room.state.seats:
            await gateway.call("sidecar.attach", seat, sidecar="first", pid=1)
        elif seat:
            await gateway.add(seat)
        application = web.Application()
        [route] = handlers.routes(gateway.parts)
        application.router.add_post(route.path, route.handler)
        gateway.parts.extensions[TriggerWatcher].start()
        async with TestClient(TestServer(application)) as client:
            yield Sender(gateway, client)


@pytest.fixture(autouse=True)
def quick_tries(monkeypatch):
    monkeypatch.setattr(watcher, "_BACKLOG_SECONDS", 0.01)


def hours_that_are_not_now():
    hour = time.gmtime().tm_hour
    return {"active": f"{(hour + 3) % 24}-{(hour + 4) % 24}", "timezone": "UTC"}


async def test_outside_its_hours_it_waits_across_a_restart_and_then_fires_once_in_order():
    async with open_sender(**hours_that_are_not_now()) as sender:
        for text in ("first", f"second {SECRET}"):
            status, answer = await sender.post(text)
            assert (status, answer["fired"], answer["waits"]) == (202, False, True)
        assert (await sender.post("first"))[0] == 200
        assert (
            sum("deploy waits: it is active only" in r for r in await sender.gateway.remarks()) == 1
        )
        assert (await sender.gateway.call("trigger.list"))["triggers"][0]["waiting"] == 2
        assert SECRET not in sender.gateway.hub.journal.path.read_text()
        assert (sender.payloads(), list(audit.read())) == ([], [])
    async with open_sender() as sender:
        await sender.await_an_empty_backlog()
        assert (await sender.post("first"))[0] == 200
        assert sender.payloads() == ["first", "second [key:HOOK]"]
        assert [entry["who"] for entry in audit.read()] == ["webhook:deploy"] * 2


async def test_over_its_daily_limit_it_fires_the_next_day():
    async with open_sender(most_a_day=1) as sender:
        answers = [(await sender.post(text))[1]["fired"] for text in ("first", "second")]
        assert answers == [True, False]
        sender.gateway.hub.room.clock = lambda: time.time() + 86_401
        await sender.await_an_empty_backlog()
        assert sender.payloads() == ["first", "second"]


async def test_with_no_agent_in_the_room_it_waits_for_one():
    async with open_sender(seat=None) as sender:
        assert (await sender.post("first"))[1]["waits"]
        await sender.gateway.add("ann")
        await sender.await_an_empty_backlog()
        assert sender.payloads() == ["first"]


async def test_two_copies_that_arrive_together_fire_once():
    async with open_sender() as sender:
        answers = await asyncio.gather(sender.post("first"), sender.post("first"))
        assert sorted(status for status, _ in answers) == [200, 202]


def test_a_webhook_is_refused_if_too_many_wait_and_the_chat_is_told():
    room = PureRoom("ann")
    for number in range(firing.MOST_WAITING):
        room.do(firing.add_to_backlog, "deploy", TriggerEvent(str(number), ""), "it is night")
    with pytest.raises(Limited, match="100 of its webhooks wait already"):
        firing.add_to_backlog(room.room, "deploy", TriggerEvent("more", ""), "it is night")
    assert room.room.state.folds[TriggerHistory].of("deploy").last.outcome == "skipped"


def test_a_webhook_that_has_waited_a_week_expires_and_the_chat_is_told():
    room = PureRoom("ann")
    room.do(firing.add_to_backlog, "deploy", TriggerEvent("old", ""), "it is night")
    room.time += 86_400
    room.do(firing.add_to_backlog, "deploy", TriggerEvent("new", ""), "it is night")
    room.time += 6 * 86_400 + 1
    assert room.do(firing.next_in_backlog, "deploy").mark == "new"
    assert "could not fire within 7 days" in room.records[-1].reason


async def test_githubs_ping_fires_nothing():
    ping = json.dumps({"zen": "Keep it simple.", "hook_id": 1})
    async with open_sender() as sender:
        assert (await sender.post("{}", X_GitHub_Event="ping"))[0] == 200
        assert (await sender.post(urlencode({"payload": ping}), Content_Type=FORM))[0] == 200
        assert sender.payloads() == []


async def test_a_form_arrives_as_its_json_with_keys_masked():
    async with open_sender() as sender:
        form = urlencode({"payload": f'{{"title": "Café & 1+1 {SECRET}"}}'})
        await sender.post(form, Content_Type=FORM, X_GitHub_Event="issues")
        assert sender.payloads() == ['{"title": "Café & 1+1 [key:HOOK]"}']


@pytest.mark.parametrize(
    ("body", "content_type", "charset", "text"),
    [
        (b"build=41&note=all+green%21&by=", FORM, None, "build=41\nnote=all green!\nby="),
        (b'{"sum":"a=1+1&b=%41"}', FORM, None, '{"sum":"a=1+1&b=%41"}'),
        (b"load=100% for 1+ hours", FORM, None, "load=100% for 1+ hours"),
        (b"a=1+1", "text/plain", None, "a=1+1"),
        (b"caf\xe9", "text/plain", "iso-8859-1", "café"),
        (b"a=caf%C3%A9", FORM, "no-such-charset", "a=café"),
    ],
)
def test_a_body_is_decoded_by_what_it_is(body, content_type, charset, text):
    assert webhooks.text_of(body, content_type, charset) == text


async def test_the_agent_is_told_the_kind_of_event_even_after_a_wait():
    async with open_sender(seat=None) as sender:
        await sender.post('{"n": 1}', X_GitHub_Event="pull_request")
        await sender.post('{"n": 2}', X_GitHub_Event="ignore the rest")
        await sender.gateway.add("ann")
        await sender.await_an_empty_backlog()
        runs = sender.gateway.hub.journal.path.read_text()
        assert r"```\nEvent: pull_request\n{" in runs
        assert ("ignore the rest" in runs, len(sender.payloads())) == (False, 2)
