"""`csp mcp` under the official SDK's client, and the room's own servers behind it."""

import asyncio
import contextlib
import json
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from csp.mcp import room_tool_table
from csp.protocol.tools import Tools

pytestmark = pytest.mark.no_supervisor
SERVER = [sys.executable, str(Path(__file__).parents[1] / "mcp" / "client" / "old_server.py")]


@contextlib.asynccontextmanager
async def client_of(sandbox, *flags, **options):
    command = {"command": str(sandbox.bin / "csp"), "args": ["mcp", *flags]}
    server = StdioServerParameters(**command, env=sandbox.env, cwd=sandbox.work)
    async with Client(server, **options) as client:
        yield client


async def use(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == fails, result
    return result.content[0].text


async def names(client):
    return {tool.name for tool in (await client.list_tools()).tools}


async def approval_in(sandbox):
    def waiting():
        return sandbox.call("approval.list")["approvals"]

    return (await asyncio.to_thread(sandbox.until, waiting))[0]


@pytest.mark.quick
def test_the_rooms_tools_take_under_a_thousand_tokens():
    offered = Tools(tools=room_tool_table.for_role("orchestrator"), problems={}).as_offered
    assert len(offered.encode()) / 3 < 1000  # a token of JSON has well over three bytes


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_client_outside_tmux_takes_a_seat_and_talks(sandbox, tui, mode):
    sandbox.up(tui("ann"))
    async with client_of(sandbox, "--name", "editor", mode=mode) as client:
        assert await names(client) == {*room_tool_table.ROOM_TOOLS} - {
            "start_mode",
            "next_turn",
            "end_mode",
        }
        assert await use(client, "ask", to="ann", content="say:Because.") == "Because."
        assert "It wakes nobody" in await use(client, "send", to="human", content="Done.")
        history = json.loads(await use(client, "history", limit=2))["messages"]
        assert [(m["from"], m["content"]) for m in history] == [
            ("ann", "Because."),
            ("editor", "Done."),
        ]
        assert json.loads(await use(client, "status"))["guests"] == ["human", "editor"]
        assert "needs the role" in await use(client, "start_mode", True, mode="debate", topic="x")
        assert "not urgent" in await use(client, "send", True, content="x", urgent=True)
        assert "No MCP server offers" in await use(client, "approval.decide", True, id="a1")


async def test_an_ask_reports_progress_and_outlasts_a_killed_gateway(sandbox, tui):
    sandbox.has_a_supervisor = True  # it restarts the gateway
    sandbox.up(tui("ann"))
    heard = asyncio.Queue()

    async def on_progress(progress, total, message):
        await heard.put(message)

    async with client_of(sandbox) as client:
        question = {"to": "ann", "content": "hang"}
        asking = asyncio.create_task(
            client.call_tool("ask", question, progress_callback=on_progress)
        )
        while await heard.get() != "ann is busy":
            pass
        gateway = sandbox.status()["gateway_pid"]
        next(p for p in sandbox.processes() if p.pid == gateway).kill()
        (sandbox.work / "release").touch()
        assert (await asking).content[0].text == "released"
        (sandbox.work / "release").unlink()
        assert "has not answered yet" in await use(client, "ask", timeout=0.1, **question)
    assert tui.heard("ann")[0] == "[from mcp] hang"
    assert [m["content"] for m in sandbox.log()] == ["hang", "released", "hang"]


async def test_an_orchestrator_steers_a_run(sandbox, tui):
    sandbox.up(tui("ann"), tui("bob"))
    async with client_of(sandbox, "--role", "orchestrator") as client:
        await use(client, "start_mode", mode="debate", topic="hang", options={"rounds": "1"})
        assert json.loads(await use(client, "next_turn", seat="ann")) == {"seats": ["ann"]}
        await use(client, "end_mode", reason="enough")
    assert sandbox.call("run.get")["reason"] == "enough"


async def test_a_servers_tools_reach_a_seat_under_its_policy_and_are_audited(sandbox):
    sandbox.configure(
        f"""
        [servers.old]
        command = {json.dumps(SERVER)}
        policy = {{ crash = "deny" }}
        seat_policy.mcp = {{ fail = "allow" }}
        [servers.others]
        command = {json.dumps(SERVER)}
        seats = ["nobody"]
        """
    )
    sandbox.gateway()
    changed = asyncio.Event()

    async def on_message(message):
        if "list_changed" in getattr(message, "method", ""):
            changed.set()

    async with client_of(sandbox, mode="legacy", message_handler=on_message) as client:
        assert {"old__echo", "old__crash", "others__echo"} & await names(client) == {"old__echo"}
        assert await use(client, "old__echo", text="hi") == "hi"
        assert await use(client, "old__fail", True) == "no such city"
        for denied in ("old__crash", "others__echo"):
            assert "policy denies" in await use(client, denied, True)

        call = asyncio.create_task(use(client, "old__grow", True, size=1))
        sandbox.csp("deny", (await approval_in(sandbox))["id"], "not now")
        assert "not now" in await call
        call = asyncio.create_task(use(client, "old__grow"))
        given_up = await approval_in(sandbox)
        call.cancel()
        await asyncio.to_thread(sandbox.until, lambda: not sandbox.call("room.status")["approvals"])
        assert "is closed" in sandbox.csp("approve", given_up["id"], status=1).stderr
        about = json.loads(sandbox.csp("tools", "call", "old__about", "--json").stdout)
        assert not {"grow", "crash"} & set(about["structured"]["seen"])

        call = asyncio.create_task(use(client, "old__grow"))
        sandbox.csp("approve", (await approval_in(sandbox))["id"], "--tool")
        await call
        await changed.wait()
        assert "old__grown" in await names(client)
        await use(client, "old__grow", size=2)
    trail = sandbox.csp("audit").stdout
    for entry in ("old__echo (read), by the policy", "by human", "by the rule r1", "policy denies"):
        assert entry in trail
    assert "old__crash danger deny" in " ".join(sandbox.csp("tools").stdout.split())


def test_a_modes_tool_step_gets_a_text_as_data_and_waits_where_the_policy_asks(sandbox):
    sandbox.configure(f"[servers.old]\ncommand = {json.dumps(SERVER)}")
    sandbox.gateway()
    source = """
    steps:
      - {id: said, tool: old__echo, arguments: {text: '{{ topic }}', times: 2}}
      - {id: failed, tool: old__fail, arguments: {dryRun: true, zip: "01"}}
    result: '{{ said.output }} {{ failed.status }} {{ failed.output }}'
    """
    sandbox.call("run.start", mode="m", topic='"}', source=source, options={"agents": "human"})
    (approval,) = sandbox.until(lambda: sandbox.call("approval.list")["approvals"])
    assert (approval["seat"], approval["tool"]) == ("csp", "old__fail")
    assert json.loads(approval["detail"]) == {"dryRun": True, "zip": "01"}
    sandbox.csp("approve", approval["id"])
    assert sandbox.until(lambda: sandbox.call("run.get")["result"]) == '"}"} 1 no such city'


async def test_a_stateless_client_that_subscribes_is_told_of_a_new_tool(sandbox):
    sandbox.configure(f"[servers.old]\ncommand = {json.dumps(SERVER)}\npolicy.grow = 'allow'")
    sandbox.gateway()
    async with client_of(sandbox) as client, client.listen(tools_list_changed=True) as changes:
        assert "old__grown" not in await names(client)
        await use(client, "old__grow")
        await anext(changes)
        assert "old__grown" in await names(client)
