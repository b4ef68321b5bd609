"""Servers that are slow, broken or stubborn, and what they are told of our secrets."""

import asyncio
import contextlib
import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from csp.mcp.client import http, log, server_pool, stdio
from csp.protocol.errors import Refused
from tests.mcp.client.kit import VAULT, is_gone, old, until

ROOT = Path(__file__).parents[3]


def test_the_sdk_is_not_imported_until_a_server_is_wanted():
    script = """
import asyncio, sys
from csp.mcp.client import ServerPool
asyncio.run(ServerPool({}, None, None, None).tools())
assert not {"mcp", "httpx2", "anyio"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


async def test_a_server_starts_only_when_it_is_wanted(toolbox):
    box = toolbox(s=old(keys=["TOKEN"]), t=old(keys=["OTHER"]))
    assert (box.known().tools, box.known().problems) == ([], {})
    assert (await box.about("s"))["folder"] == os.getcwd()
    assert box.keys_asked == [("s", "TOKEN")]


async def test_a_slow_server_holds_nobody_up_and_is_announced(toolbox, monkeypatch):
    box = toolbox(s=old(), slow=old("slow"))
    await box.about("s")
    monkeypatch.setattr(server_pool, "LIST_WAIT_SECONDS", 0.1)
    listed = await box.tools()
    assert listed.problems == {"slow": "It is still starting."}
    assert {tool.server for tool in listed.tools} == {"s"}
    await asyncio.to_thread(Path("go").touch)
    await until(lambda: box.changes == 2)
    assert "slow__echo" in box.names()
    assert box.known().problems == {}


async def test_a_server_that_never_answers_is_given_up(toolbox, monkeypatch):
    monkeypatch.setattr(server_pool, "START_SECONDS", 0.3)
    with pytest.raises(Refused, match="did not start within"):
        await toolbox(s=old("slow")).about()


async def test_each_server_that_cannot_start_names_its_cause(toolbox, site):
    site.status = 401
    box = toolbox(
        absent={"command": "no-such-program --flag"},
        dying={"command": "sh -c 'echo set API_KEY first >&2; exit 2'"},
        keyless=old(keys=["MISSING"]),
        locked={"url": site.url},
        folded={"url": site.url, "headers": {"X-Key": "${TWO_LINES}"}},
    )
    assert (await box.tools()).problems == {
        "absent": "no-such-program could not be started: No such file or directory.",
        "dying": 'The server exited with status 2, after "set API_KEY first" '
        f"(see {box.logs}/server-dying.log).",
        "keyless": "There is no key 'MISSING'.",
        "locked": "The server answered HTTP 401 Unauthorized. Check its `headers` and their keys.",
        "folded": "The header X-Key must be one line of ASCII. Check its key.",
    }


@pytest.mark.parametrize("quirk", ["chatty", "touchy"])
async def test_a_banner_or_an_exit_at_the_probe_does_no_harm(toolbox, quirk):
    assert (await toolbox(s=old(quirk)).call("s__echo", {"text": "hi"})).text == "hi"


async def test_a_crash_fails_the_calls_under_way_and_the_next_use_starts_it_again(toolbox):
    box = toolbox(s=old("parent"))  # whose child keeps the pipes open
    first = psutil.Process((await box.about())["pid"])
    (orphan,) = first.children()
    hanging = asyncio.create_task(box.call("s__hang", {}))
    await box.has_seen("hang")
    for call in (box.call("s__crash", {}), hanging):
        with pytest.raises(Refused, match='exited with status 3, after "out of cheese"'):
            await call
    assert "status 3" in box.known().problems["s"]
    assert "s__echo" in box.names()
    second = await box.about()
    assert second["pid"] != first.pid
    assert not {"crash", "hang"} & set(second["seen"])
    assert (box.known().problems, box.changes) == ({}, 1)
    await until(lambda: is_gone(orphan))


async def test_a_server_that_keeps_crashing_is_left_alone_for_a_while(toolbox, monkeypatch):
    monkeypatch.setattr(server_pool, "PAUSES", (0, 0, 50))
    box = toolbox(s=old())
    for name in ("crash", "crash", "echo", "crash", "crash", "crash"):
        (outcome,) = await asyncio.gather(box.call(f"s__{name}", {}), return_exceptions=True)
        assert name == "echo" or str(outcome).startswith("s__crash failed.")
    with pytest.raises(Refused, match=r"not available.*status 3.*Try again in \d+s"):
        await box.about()


async def test_a_message_beyond_all_bounds_ends_the_server(toolbox, monkeypatch):
    monkeypatch.setattr(stdio, "MAX_WIRE_BYTES", 10_000)
    box = toolbox(s=old())
    with pytest.raises(Refused, match="sent a message of over"):
        await box.call("s__echo", {"text": "x", "times": 20_000})
    assert await box.about()


async def test_a_plain_answer_over_http_that_never_ends_is_cut_off(toolbox, monkeypatch):
    async def answer(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            writer.write(b"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n")
            while True:
                writer.write(b" " * 65536)
                await writer.drain()

    monkeypatch.setattr(http, "MAX_WIRE_BYTES", 1 << 20)
    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        box = toolbox(s={"url": f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"})
        assert "sent a message of over 1 MiB" in (await box.tools()).problems["s"]


async def test_a_server_that_hangs_is_started_again(toolbox):
    box = toolbox(s=old(timeout=1))
    hung = (await box.about())["pid"]
    psutil.Process(hung).suspend()
    with pytest.raises(Refused, match="The request timed out"):
        await box.call("s__echo", {"text": "x"})
    await until(lambda: "stopped answering" in box.known().problems.get("s", ""))
    assert (await box.about())["pid"] != hung


@pytest.mark.parametrize("status", [404, 400])
async def test_an_expired_session_is_started_again_but_the_call_is_not_repeated(
    toolbox, site, status
):
    box = toolbox(s={"url": site.url})
    await box.tools()
    site.status_when_expired = status
    site.sessions.clear()
    with pytest.raises(Refused, match="session had expired, so nothing was done"):
        await box.call("s__echo", {})
    assert "echo" not in (await box.about())["seen"]
    await box.close()
    assert not site.sessions


async def test_a_site_that_has_gone_is_named_as_the_cause(toolbox, site):
    box = toolbox(s={"url": site.url})
    await box.tools()
    site.shutdown()
    site.server_close()
    with pytest.raises(Refused, match="cannot be reached"):
        await box.about()
    assert "cannot be reached" in (await box.tools()).problems["s"]


async def test_a_server_gets_its_own_keys_and_nothing_else(toolbox, monkeypatch, capfd, caplog):
    monkeypatch.setenv("PRIVATE", "ours")
    box = toolbox(s=old(keys=["TOKEN"], env={"Login": "me:${OTHER}", "COST": "$5"}))
    process = psutil.Process((await box.about())["pid"])
    safe = ("HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER")
    assert {name: value for name, value in process.environ().items() if name not in safe} == {
        "TOKEN": VAULT["TOKEN"],
        "Login": f"me:{VAULT['OTHER']}",
        "COST": "$5",
    }
    assert (await box.call("s__echo", {"text": VAULT["TOKEN"]})).text == "[key:TOKEN]"
    await box.call("s__shout", {"text": VAULT["TOKEN"]})
    with pytest.raises(Refused, match=r"after \"\[key:TOKEN\] out of cheese"):
        await box.call("s__crash", {})
    assert (box.logs / "server-s.log").read_text() == "[key:TOKEN]\nout of cheese\n"
    printed = capfd.readouterr()
    assert VAULT["TOKEN"] not in printed.out + caplog.text
    assert printed.err == ""


async def test_a_header_carries_its_key_and_not_through_a_proxy(toolbox, site, monkeypatch):
    with socket.socket() as proxy:  # it does not listen, so a request through it would fail
        proxy.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        await toolbox(s={"url": site.url, "headers": {"Authorization": "Bearer ${TOKEN}"}}).about()
    assert site.authorizations == {f"Bearer {VAULT['TOKEN']}"}


async def test_the_log_is_private_and_bounded(toolbox):
    box = toolbox(s=old())
    await box.call("s__shout", {"text": "noise\n", "times": log.MAX_BYTES // 2})
    await box.close()
    kept = [path.stat() for path in box.logs.iterdir()]
    assert [(file.st_mode & 0o777, file.st_size <= log.MAX_BYTES) for file in kept] == 2 * [
        (0o600, True)
    ]


async def test_closing_ends_the_calls_the_servers_and_what_they_started(toolbox, monkeypatch):
    monkeypatch.setattr(stdio, "GRACE_SECONDS", 0.2)
    before = set(psutil.Process().children(recursive=True))
    box = toolbox(s=old("parent"), t=old("parent", "stubborn"), slow=old("slow", "stubborn"))
    calls = [asyncio.create_task(box.call(name, {})) for name in ("s__hang", "slow__echo")]
    await box.about("t")
    await box.has_seen("hang")
    started = set(psutil.Process().children(recursive=True)) - before
    await box.close()
    for call in (*calls, box.about()):
        with pytest.raises(Refused):
            await call
    await until(lambda: all(map(is_gone, started)))


async def test_a_stubborn_server_does_not_outlive_our_being_killed(tmp_path):
    script = f"""
import asyncio, pathlib
from tests.mcp.client.kit import Box, old
async def main():
    box = Box(pathlib.Path({str(tmp_path)!r}), s=old("parent", "stubborn"))
    print(await box.about(), flush=True)
    await asyncio.Event().wait()
asyncio.run(main())
"""
    owner = await asyncio.create_subprocess_exec(
        sys.executable, "-c", script, cwd=ROOT, stdout=subprocess.PIPE
    )
    await owner.stdout.readline()
    started = psutil.Process(owner.pid).children(recursive=True)
    owner.kill()
    await owner.communicate()
    assert len(started) == 3  # the server, its child and the watcher
    await until(lambda: all(map(is_gone, started)))
