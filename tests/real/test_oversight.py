"""Denials, rules, the room's tools and budgets, with each CLI that has tools of its own."""

import json

import pytest

from tests.real.drivers import TASK, add_settings, replying
from tests.real.shared_rooms import Setup, in_setups, only_for, only_with
from tests.rig.dialogue import Reply
from tests.rig.wire import TOKENS_IN, TOKENS_OUT


def open_asking(rig, cli):
    """Its pane is as small as among three on a laptop."""
    permission = {"bash": "ask", "edit": "ask"}
    add_settings(rig.home / ".config/opencode/opencode.json", permission=permission)
    rig.csp("setup", cli, "--yes")
    rig.up({"codex": "codex=codex --sandbox read-only"}.get(cli, cli), size=(160, 18))


asking = in_setups(Setup("asking", open_asking))
with_tools = only_with("unasked")


@pytest.fixture
def made(room):
    """The file that the driver's `permission` makes. It does not exist yet."""
    path = room.work / "approved.txt"
    path.unlink(missing_ok=True)
    return path


def provoke(rig, *replies):
    replying(rig, *replies)
    seq = rig.send("go on")
    approval = rig.await_approval()
    return seq, approval


def heard(rig):
    return "\n".join(text for turn in rig.turns() for text in (turn.text, *turn.tool_results))


@with_tools
@asking
def test_an_answer_allows_or_denies_only_the_prompt_that_it_was_for(room, cli, driver, made):
    _, first = provoke(room, driver.permission)
    assert (first["seat"], first["summary"]) == (cli, "touch approved.txt")
    room.pane(cli).press(driver.cancel)  # its own dialog answers first
    room.await_idle()

    _, second = provoke(room, driver.permission)
    assert "is closed" in room.csp("approve", first["id"], status=1).stderr
    room.csp("deny", second["id"], "use the other file")
    room.until(lambda: "use the other file" in heard(room), "the reason to reach the model")
    room.await_idle()
    assert not made.exists()

    seq, third = provoke(room, driver.permission)
    room.pane("chat").see(f"{third['id']} {cli}: touch approved.txt")
    room.pane("chat").enter("/approve")
    room.await_delivery(seq, cli, "answered")
    assert made.exists()


@with_tools
@asking
def test_a_command_too_long_for_the_pane_is_shown_whole_and_a_rule_answers_only_the_same(
    room, cli, made
):
    command = "\n".join(["touch approved.txt", *(f"echo line{n}" for n in range(50))])
    seq, approval = provoke(room, Reply(shell=command))
    assert command in approval["detail"]
    rule = json.loads(room.csp("approve", approval["id"], "--always", "--json").stdout)["rule"]
    room.await_delivery(seq, cli, "answered")

    made.unlink()
    replying(room, Reply(shell=command))
    room.ask("again")
    assert made.exists()
    _, other = provoke(room, Reply(shell=command.replace("line25", "other")))
    room.csp("deny", other["id"])
    room.csp("rules", "revoke", rule["id"])


def _ours(turn, reply):
    """Each CLI has its own prefix for a server's tools."""
    endings = f"_{reply.tool[0]}", f"-{reply.tool[0]}"
    (name,) = [t for t in turn.tools if "csp" in t and t.endswith(endings)]
    return Reply(tool=(name, reply.tool[1]))


@with_tools
@asking
def test_the_rooms_tools_need_no_permission_and_what_they_send_is_not_posted_again(room, cli):
    call = Reply(tool=("send", {"to": ["human"], "content": "Half way there."}))
    room.script = lambda turn: Reply("Half way there.") if turn.tool_results else _ours(turn, call)
    assert room.ask("report") == {cli: "Half way there."}
    assert [message["content"] for message in room.log()[-2:]] == ["report", "Half way there."]
    sections = json.loads(room.csp("context", cli, "--json").stdout)["sections"]
    assert "tools" in [section["name"] for section in sections]


@only_with("subagent")
@asking
def test_a_subagents_prompt_is_in_the_queue_and_in_the_pane(room, cli, driver, made):
    replies = iter([driver.subagent])

    def script(turn):
        if TASK in turn.text and not turn.tool_results and "<task-notification>" not in turn.text:
            return driver.permission
        return next(replies, Reply("Done."))

    room.script = script
    room.send("delegate")
    approval = room.await_approval()
    assert "touch approved.txt" in approval["summary"]
    room.pane(cli).see(driver.permission_shows)
    room.csp("approve", approval["id"])
    room.until(made.exists, "the command to run")


def test_claude_asks_codex_within_its_turn_and_a_tiny_budget_stops_their_chatter(rig):
    def script(turn):
        if turn.cli == "codex":
            return Reply("Use an LRU cache.", seconds=2)
        if turn.tool_results:
            return Reply(f"Codex says: {turn.tool_results[0]}")
        return _ours(turn, Reply(tool=("ask", {"to": "codex", "content": "Which cache?"})))

    rig.script = script
    rig.up("claude", "codex")
    assert rig.ask("find out", to="claude") == {"claude": "Codex says: Use an LRU cache."}
    rig.await_idle()
    assert [turn.cli for turn in rig.turns()] == ["claude", "codex", "claude"]
    assert [(m["from"], m["deliveries"]) for m in rig.log()] == [
        ("human", {"claude": "answered"}),
        ("claude", {"codex": "answered"}),
        ("codex", {"claude": "answered"}),
        ("claude", {}),
    ]

    other = {"claude": "codex", "codex": "claude"}
    rig.script = lambda turn: Reply(f"@{other[turn.cli]} over to you")
    rig.until(lambda: rig.call("usage.get")["total"]["output_tokens"] == 3 * TOKENS_OUT)
    rig.csp("budget", "--reset", "--tokens", 3 * (TOKENS_IN + TOKENS_OUT))
    rig.send("begin", to="claude")

    def has_stopped():
        seats = rig.call("room.status")["seats"]
        is_held = any("budget is spent" in seat["held"] for seat in seats)
        return is_held and all(seat["state"] == "idle" for seat in seats)

    rig.until(has_stopped, "the budget to stop them")
    assert len(rig.turns()) - 3 in (3, 4)  # a count that is written late lets one more begin


@only_for("claude", "codex", "gemini", "copilot")
def test_a_folder_is_trusted_from_the_queue(rig, cli):
    rig.work = rig.root / "never trusted"
    rig.work.mkdir()
    rig.run("git", "init", "-q")
    rig.keep_geminis_launcher()
    rig.up(cli, wait=False)
    seq, approval = provoke(rig, Reply("Hello."))
    assert "trust" in approval["summary"].lower()
    rig.csp("approve", approval["id"])
    rig.await_delivery(seq, cli, "answered")
    assert rig.room.journal.read_text().count('"kind":"asked"') == 1
