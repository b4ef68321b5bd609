"""Lists and calls, over both transports and in both eras of the protocol."""

import asyncio
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from csp.mcp.client import connection, results
from csp.protocol.errors import Refused
from csp.protocol.tools import ToolResult
from tests.mcp.client.kit import old, until
from tests.mcp.client.old_server import CLASHING, NAMES


async def test_a_paged_list_is_followed_to_its_end(toolbox, either):
    listed = await toolbox(s=either).tools()
    assert [tool.name for tool in listed.tools] == [f"s__{name}" for name in NAMES]
    assert listed.problems == {}
    assert listed.model_dump()["tools"][0] == {
        "name": "s__echo",
        "description": "It does echo.",
        "parameters": {"type": "object"},
        "risk": "read",
        "server": "s",
        "policy": "allow",
    }


async def test_tiers_come_from_annotations_unless_the_user_says_otherwise(toolbox):
    listed = await toolbox(s=old(risk={"AB*": "read"})).tools()
    assert [tool.risk for tool in listed.tools[:4]] == ["read", "write", "read", "danger"]


async def test_an_endless_list_is_a_problem_of_that_server_alone(toolbox):
    listed = await toolbox(s=old(), loop=old("endless")).tools()
    assert listed.problems == {"loop": "Its list of tools is longer than 100 pages."}
    assert len(listed.tools) == len(NAMES)


@pytest.mark.parametrize("quirks", [["blank"], ["blank", "refuses-blank"]])
async def test_a_list_that_ends_with_an_empty_cursor_is_whole(toolbox, quirks):
    listed = await toolbox(s=old(*quirks)).tools()
    assert ([tool.name for tool in listed.tools], listed.problems) == (
        [f"s__{n}" for n in NAMES],
        {},
    )


async def test_a_faulty_tool_is_repaired_or_left_out_and_the_others_stay(toolbox):
    box = toolbox(s=old("sloppy"))
    tools = {tool.name.removeprefix("s__"): tool for tool in (await box.tools()).tools}
    assert tools.keys() == {*NAMES, "untyped", "bare", "nulls", "odd"}
    assert tools["untyped"].parameters == {
        "type": "object",
        "properties": {"a": {"type": "string"}},
    }
    assert (tools["odd"].description, tools["odd"].risk) == ("Odd.", "danger")
    assert (await box.call("s__odd", {})).text == "odd"
    assert "left out the tool 'hopeless'" in (box.logs / "server-s.log").read_text()


async def test_each_kind_of_result_has_its_text(toolbox):
    box = toolbox(s=old())

    async def text(*content, **more):
        return (await box.call("s__echo", {"result": {"content": list(content), **more}})).text

    def words(text):
        return {"type": "text", "text": text}

    def file(**facts):
        return {"type": "resource", "resource": {"uri": "repo://a", **facts}}

    link = {"type": "resource_link", "uri": "repo://a", "name": "a.py"}
    assert (
        await text(words("Got it."), file(text="x = 1")) == "Got it.\n[resource, repo://a]\nx = 1"
    )
    assert await text(link) == "[resource_link, repo://a, a.py]"
    assert (await text(file(blob="YSxi", mimeType="text/csv"))).endswith("]\na,b")
    assert (await text(file(blob="/w==", mimeType="text/csv"))).endswith(": not shown]")
    assert await text(structuredContent={"é": 1}) == '{"é": 1}'
    assert await text(words("Found 1."), structuredContent={"n": 1}) == 'Found 1.\n{"n": 1}'
    assert await text(words('{"n":1}'), structuredContent={"n": 1}) == '{"n":1}'
    assert await text(words("a"), words("b"), structuredContent={"result": ["a", "b"]}) == "a\nb"
    for large in (
        await text(file(text="x" * 10**6)),
        await text(structuredContent={"x": "x" * 10**6}),
    ):
        assert results.MAX_TEXT_BYTES / 2 < len(large) < results.MAX_TEXT_BYTES + 500


async def test_names_that_clash_are_told_apart_and_reach_their_own_tool(toolbox):
    box = toolbox(s=old("clashing"), t=old("clashing"))
    await box.tools()
    assert len(set(box.names())) == 2 * len(CLASHING)
    assert all(len(f"mcp__csp__{name}") <= 64 and name.isidentifier() for name in box.names())
    assert [(await box.call(name, {})).text for name in box.names()] == 2 * CLASHING


async def test_a_change_of_the_list_is_followed(toolbox, either):
    box = toolbox(s=either)
    await box.call("s__grow", {})
    await until(lambda: box.changes == 2)
    assert (await box.call("s__grown", {})).text == "grown"


async def test_a_tools_own_error_is_a_result_and_other_errors_are_refusals(toolbox, either):
    box = toolbox(s=either)
    assert await box.call("s__fail", {}) == ToolResult.of_text("no such city", is_error=True)
    for name, arguments, cause in [
        ("s__reject", {}, "s__reject failed. .* error -32602: the city is missing"),
        ("s__garble", {}, "not valid MCP: content"),
        ("s__echo", {"text": "\ud800"}, "cannot be written as JSON"),
        ("s__ecko", {}, "no tool 's__ecko'. Did you mean s__echo"),
        ("echo", {}, "no tool 'echo'"),
    ]:
        with pytest.raises(Refused, match=cause):
            await box.call(name, arguments)
    seen = (await box.about())["seen"]
    assert (seen.count("initialize"), seen.count("reject")) == (1, 1)


async def test_a_call_that_times_out_is_cancelled_at_the_server(toolbox, either):
    box = toolbox(s=either | {"timeout": 1})
    with pytest.raises(Refused, match=r"timed out after .*`timeout` in \[servers.s\]"):
        await box.call("s__hang", {})
    await box.has_seen("hang was cancelled")


async def test_calls_run_side_by_side_and_cancelling_the_task_cancels_one(toolbox, either):
    box = toolbox(s=either)
    hanging = asyncio.create_task(box.call("s__hang", {}))
    await box.has_seen("hang")
    echoes = await asyncio.gather(*(box.call("s__echo", {"text": word}) for word in "abc"))
    assert [echo.text for echo in echoes] == ["a", "b", "c"]
    hanging.cancel()
    await box.has_seen("hang was cancelled")
    assert hanging.cancelled()


async def test_progress_extends_a_call_up_to_a_bound(toolbox, monkeypatch):
    monkeypatch.setattr(connection, "MAX_TIMEOUTS", 3)
    box = toolbox(s=old(timeout=1))
    finite, endless = await asyncio.gather(
        *(box.call("s__work", {"steps": steps, "pause": 0.1}) for steps in (13, 1000)),
        return_exceptions=True,
    )
    assert finite == ToolResult.of_text("work")
    assert "timed out after" in str(endless)


async def test_a_large_result_is_cut_and_says_so(toolbox, either):
    result = await toolbox(s=either).call("s__echo", {"text": "é", "times": 1_000_000})
    assert len(result.content[0]["text"].encode()) <= results.MAX_TEXT_BYTES
    assert "CSP shortened its text" in result.content[1]["text"]


def test_what_cannot_be_cut_is_left_out_whole():
    small, large = ({"type": "image", "data": "A" * size} for size in (1 << 20, 4 << 20))
    fitting = ToolResult(content=[small], structured={"a": 1})
    assert results.bounded(fitting) == fitting
    cut = results.bounded(ToolResult(content=[large, small], structured="x" * 300_000))
    assert (cut.content[0], cut.structured) == (small, None)
    assert "left out 1 block and left out its structured content" in cut.text


@pytest.fixture(params=["stdio", "http"])
def new(request):
    command = [sys.executable, str(Path(__file__).with_name("new_server.py"))]
    if request.param == "stdio":
        yield {"command": command}
        return
    with socket.create_server(("127.0.0.1", 0)) as listener:
        descriptor = listener.fileno()
        with subprocess.Popen([*command, str(descriptor)], pass_fds=[descriptor]) as process:
            with socket.create_connection(listener.getsockname()) as first:
                first.sendall(b"GET / HTTP/1.0\r\n\r\n")
                first.recv(1)  # it serves now. A client that waits too long takes it for an old one
            yield {"url": f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"}
            process.kill()


async def test_the_protocol_of_2026_with_its_own_changes_and_cancellation(new, toolbox):
    box = toolbox(s=new)
    assert (await box.call("s__protocol", {})).structured == {"result": "2026-07-28"}
    hanging = asyncio.create_task(box.call("s__hang", {}))
    await until(Path("hanging").exists)
    hanging.cancel()
    await until(Path("cancelled").exists)
    for name in ("first", "second"):  # the list that follows the subscription may find the first
        await box.call("s__grow", {"name": name})
        await until(lambda name=name: f"s__{name}" in box.names())
