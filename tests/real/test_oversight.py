"""Denials, rules, the room's tools and budgets, with each CLI that has tools of its own."""

import contextlib
import json

import pytest

from tests.real.drivers import DRIVERS, TASK, add_settings, clis_with
from tests.rig.dialogue import Reply
from tests.rig.rig import Rig
from tests.rig.wire import TOKENS_IN, TOKENS_OUT

CLIS = clis_with("unasked")


def once(rig, *given):
    """Have the model give this reply to the next message, and be done after it."""
    replies = iter(given)
    rig.script = lambda turn: next(replies, Reply("Done."))


def provoke(rig, *replies):
    once(rig, *replies)
    seq = rig.send("go on")
    (approval,) = rig.until(lambda: rig.call("approval.list")["approvals"], "an approval")
    return seq, approval


def heard(rig):
    return "\n".join(text for turn in rig.turns() for text in (turn.text, *turn.tool_results))


@pytest.fixture(scope="module", params=CLIS)
def seated(request):
    """One start serves all of a CLI's tests. Its pane is as small as among three on a laptop."""
    with contextlib.closing(Rig()) as rig:
        cli = request.param
        asking = {"bash": "ask", "edit": "ask"}
        add_settings(rig.home / ".config/opencode/opencode.json", permission=asking)
        rig.csp("setup", cli, "--yes")
        rig.up({"codex": "codex=codex --sandbox read-only"}.get(cli, cli), size=(160, 18))
        yield cli, rig


@pytest.fixture
def room(seated):
    cli, rig = seated
    rig.await_idle()
    (rig.work / "approved.txt").unlink(missing_ok=True)
    rig.cli, rig.driver = cli, DRIVERS[cli]
    return rig


def test_an_answer_allows_or_denies_only_the_prompt_that_it_was_for(room):
    made = room.work / "approved.txt"
    _, first = provoke(room, room.driver.permission)
    assert (first["seat"], first["summary"]) == (room.cli, "touch approved.txt")
    room.pane(room.cli).press("Escape")  # its own dialog answers first
    room.await_idle()

    _, second = provoke(room, room.driver.permission)
    assert "has gone" in room.csp("approve", first["id"], status=1).stderr
    room.csp("deny", second["id"], "use the other file")
    room.until(lambda: "use the other file" in heard(room), "the reason to reach the model")
    room.await_idle()
    assert not made.exists()

    seq, third = provoke(room, room.driver.permission)
    room.pane("chat").see(f"{third['id']} {room.cli}: touch approved.txt")
    room.pane("chat").enter("/approve")
    room.await_delivery(seq, room.cli, "answered")
    assert made.exists()


def test_a_command_too_long_for_the_pane_is_shown_whole_and_a_rule_answers_only_the_same(room):
    command = "\n".join(["touch approved.txt", *(f"echo line{n}" for n in range(50))])
    seq, approval = provoke(room, Reply(shell=command))
    assert command in approval["detail"]
    rule = json.loads(room.csp("approve", approval["id"], "--always", "--json").stdout)["rule"]
    room.await_delivery(seq, room.cli, "answered")

    (room.work / "approved.txt").unlink()
    once(room, Reply(shell=command))
    room.ask("again")
    assert (room.work / "approved.txt").exists()
    _, other = provoke(room, Reply(shell=command.replace("line25", "other")))
    room.csp("deny", other["id"])
    room.csp("rules", "revoke", rule["id"])


def test_the_rooms_tools_need_no_permission_and_what_they_send_is_not_posted_again(room):
    call = Reply(tool=("send", {"to": ["human"], "content": "Half way there."}))
    room.script = lambda turn: Reply("Half way there.") if turn.tool_results else _ours(turn, call)
    assert room.ask("report") == {room.cli: "Half way there."}
    assert [message["content"] for message in room.log()[-2:]] == ["report", "Half way there."]
    sections = json.loads(room.csp("context", room.cli, "--json").stdout)["sections"]
    assert "tools" in [section["name"] for section in sections]


def test_a_subagents_prompt_is_in_the_queue_and_in_the_pane(room):
    replies = iter([room.driver.subagent])

    def script(turn):
        if TASK in turn.text and not turn.tool_results and "<task-notification>" not in turn.text:
            return room.driver.permission
        return next(replies, Reply("Done."))

    room.script = script
    room.send("delegate")
    (approval,) = room.until(lambda: room.call("approval.list")["approvals"], "an approval")
    assert "touch approved.txt" in approval["summary"]
    room.pane(room.cli).see(room.driver.permission_shows)
    room.csp("approve", approval["id"])
    room.until((room.work / "approved.txt").exists, "the command to run")


def _ours(turn, reply):
    """Each CLI has its own prefix for a server's tools."""
    (name,) = [t for t in turn.tools if "csp" in t and t.endswith(f"_{reply.tool[0]}")]
    return Reply(tool=(name, reply.tool[1]))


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


@pytest.mark.parametrize("cli", ["claude", "codex", "gemini"])
def test_a_folder_is_trusted_from_the_queue(rig, cli):
    rig.work = rig.root / "never trusted"
    rig.work.mkdir()
    rig.run("git", "init", "-q")
    rig.up(cli, wait=False)
    seq, approval = provoke(rig, Reply("Hello."))
    assert "trust" in approval["summary"].lower()
    rig.csp("approve", approval["id"])
    rig.await_delivery(seq, cli, "answered")
    assert rig.room.journal.read_text().count('"kind":"asked"') == 1


@pytest.mark.slow_start
def test_a_prompt_in_a_tiny_pane_says_that_its_command_is_out_of_view(rig):
    rig.up("gemini", size=(80, 12))
    _, approval = provoke(rig, DRIVERS["gemini"].permission)
    assert "touch approved.txt" not in rig.pane("gemini").screen()
    assert approval["detail"].startswith("The question may be out of view.")
