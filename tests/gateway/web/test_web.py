"""Links, the dashboard's files and the event stream, over plain HTTP."""

import asyncio
import json
import time
from pathlib import Path

import pytest

from csp.gateway.auth.login_links import LoginLinks
from csp.gateway.auth.tokens import TokenInfo
from csp.gateway.connections import Session
from csp.protocol.access import CreateLink


async def next_event(stream):
    while b"data: " not in (lines := await stream.content.readuntil(b"\n\n")):
        assert lines, "The stream has ended"
    fields = dict(line.split(": ", 1) for line in lines.decode().strip().split("\n"))
    return fields | {"data": json.loads(fields["data"])}


def test_a_code_is_good_once_and_only_for_its_time():
    now = [0.0]
    links, wanted = LoginLinks(lambda: now[0]), CreateLink(seconds=60)
    (prompt, _), (late, _) = links.issue(wanted, "human"), links.issue(wanted, "human")
    now[0] = 59
    assert [links.redeem(prompt), links.redeem(prompt), links.redeem("")] == [wanted, None, None]
    now[0] = 60
    assert links.redeem(late) is None


async def test_an_expired_token_is_hung_up_on():
    goodbyes = asyncio.Queue()
    token_info = TokenInfo("human.1", Path(), "", None, expires=time.time() - 1)
    session = Session(token_info, notify=pytest.fail, hang_up=lambda: goodbyes.put("goodbye"))
    assert not await session.tell("update", [b"{}"])
    assert await goodbyes.get() == "goodbye"


def test_the_browser_that_is_opened_has_no_code_on_its_command_line(sandbox):
    sandbox.gateway()
    sandbox.install("browser", "sh -c 'echo \"$0\" >opened'")
    sandbox.env |= {"DISPLAY": "none", "BROWSER": "browser"}
    terminal = sandbox.terminal("csp", "web")
    sandbox.until(lambda: b"link works once" in terminal.output, "the link")
    page = Path((sandbox.work / "opened").read_text().strip().removeprefix("file://"))
    assert (page.stat().st_mode & 0o777, "/#" in page.read_text()) == (0o600, True)
    assert "▀".encode() in terminal.output  # the QR code


async def test_only_the_dashboards_own_files_are_served_without_a_token(api):
    page = await api.fetch("/", {})
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert (await api.fetch("/", {"If-None-Match": page.headers["ETag"]})).status == 304
    assert (await api.fetch("/static/..%2fpages.py", {})).status == 404
    assert (await api.fetch("/events", {})).status == 401


async def test_events_go_on_from_the_last_id(api):
    def events(query="", **headers):
        return api.http.get(f"{api.url}/events{query}", headers=api.headers() | headers)

    await api.call("message.send", content="before")
    async with events() as stream:
        assert stream.content_type == "text/event-stream"
        await api.call("message.send", content="one\n\ndata: forged")
        first = await next_event(stream)
    await api.call("message.send", content="two")
    api.crash()
    async with events("?after=0", **{"Last-Event-ID": first["id"]}) as stream:
        second = await next_event(stream)
    items = [item["message"] for event in (first, second) for item in event["data"]["items"]]
    assert [message["content"] for message in items if message] == ["one\n\ndata: forged", "two"]

    async with events("?of=journal&after=0") as stream:
        record = await next_event(stream)
    assert (record["id"], record["event"], record["data"]["kind"]) == ("1", "record", "joined")
    for query in ("?after=x", "?after=999", "?of=all"):
        async with events(query) as refusal:
            assert refusal.status == 400
