"""An ACP seat with each of the rig's CLIs that speaks ACP."""

import pytest

from tests.rig.dialogue import LONG, Reply, default, lasting_a_minute
from tests.rig.rig import Rig

COMMANDS = {
    "opencode": "opencode acp",
    "gemini": "gemini --acp",
    "copilot": "copilot --acp",
    "kilo": "kilo acp",
    "qwen": "qwen --acp",
}
BRIEFING = "in a group chat"


@pytest.fixture(params=COMMANDS)
def cli(request):
    return request.param


@pytest.fixture
def acp(share, cli):
    """A rig whose seat `ann` runs the CLI over ACP. The tests of one CLI share it."""
    rig = share(lambda: Rig(saves_cpu=True), lambda rig: rig.up(f"ann=acp:{COMMANDS[cli]}"))
    rig.begin_anew()
    return rig


def once(*planned):
    replies = list(planned)
    return lambda turn: replies.pop(0) if replies else default(turn)


def calls_for_the_status(cli):
    if cli != "qwen":
        return [Reply(tool=("status", {}))]
    # Qwen Code's model has to look up an MCP tool, and then calls it through another tool.
    name = "mcp__csp__status"
    return [
        Reply(tool=("tool_search", {"query": f"select:{name}"})),
        Reply(tool=("tool_call", {"name": name, "arguments": {}})),
    ]


def test_a_reply_is_exact_and_its_tokens_are_counted(acp):
    before = acp.call("usage.get")["seats"]["ann"]
    assert acp.ask("DO:long\t@README.md") == {"ann": LONG}
    assert acp.turns()[0].newest.endswith("DO:long\t@README.md")
    after = acp.call("usage.get")["seats"]["ann"]
    used = {name: after[name] - before[name] for name in ("input_tokens", "cache_read_tokens")}
    assert used == {"input_tokens": 111, "cache_read_tokens": 50}
    assert after["cost_usd"] > before["cost_usd"]


@pytest.mark.parametrize("verdict", ["deny", "allow"])
def test_a_command_runs_only_if_it_is_approved(acp, verdict):
    acp.script = once(Reply(shell=f"touch {verdict}.txt"))
    seq = acp.send("Run it.")
    approval = acp.await_approval()
    assert approval["summary"] == f"touch {verdict}.txt"
    acp.call("approval.decide", id=approval["id"], verdict=verdict)
    acp.await_delivery(seq, "ann", "answered")
    assert (acp.work / f"{verdict}.txt").exists() is (verdict == "allow")


def test_it_can_use_the_rooms_tools(acp, cli):
    acp.script = once(*calls_for_the_status(cli))
    seq = acp.send("Who is here?")

    def is_answered():
        for approval in acp.call("approval.list")["approvals"]:
            acp.call("approval.decide", id=approval["id"], verdict="allow")
        return acp.message(seq)["deliveries"] == {"ann": "answered"}

    acp.until(is_answered, "the reply")
    assert '"id":"ann"' in acp.turns()[-1].tool_results[0]


def test_an_urgent_message_cancels_a_turn(acp):
    acp.script = once(lasting_a_minute("rambling"))
    first = acp.send("Ramble.")
    acp.pane("ann").see("rambling 1")
    urgent = acp.call("message.send", content="Stop.", urgent=True)["seq"]
    acp.await_delivery(first, "ann", "cancelled")
    acp.await_delivery(urgent, "ann", "answered")
    assert "rambling" not in acp.log()[-1]["content"]


def test_the_briefing_reaches_the_model_after_a_compaction(acp):
    acp.script = once(Reply("Full.", input_tokens=950_000))
    assert acp.ask("Fill the window.")["ann"].startswith("Full.")
    for _ in range(2):  # a CLI compacts at the end of that turn, or at the start of the next
        acp.ask("And now?")
    assert BRIEFING in acp.model.last_request


def test_the_conversation_continues_after_a_restart(acp):
    acp.ask("My colour is teal.")
    acp.csp("down")
    acp.up()
    acp.pane("ann").see("My colour is teal.")
    acp.ask("Which colour?")
    assert "My colour is teal." in acp.model.last_request
