"""What is particular to Claude Code: its views, its background work, its hooks and its prices."""

import json

import pytest

from csp.gateway.room.usage.prices import cost_of
from csp.protocol.usage import UsageTotals
from tests.real.customised import BLOCKS_A_PROMPT, CLAUDE_MODEL, CUSTOMISED, WITH_A_KEY, customised
from tests.real.drivers import (
    DRIVERS,
    add_settings,
    await_files,
    has_counted_all,
    replying,
)
from tests.real.shared_rooms import Setup, in_setups, only_for, only_with
from tests.rig import wire_anthropic
from tests.rig.dialogue import Reply

for_claude = only_for("claude")


@for_claude
def test_what_claude_says_when_its_background_task_ends_reaches_the_room(room):
    def script(turn):
        if turn.tool_results:
            return Reply("@working on the tests")
        if "run the tests" in turn.text:
            return Reply(tool=("Bash", {"command": "sleep 2", "run_in_background": True}))
        return Reply("All green.")

    room.script = script
    assert room.ask("run the tests") == {"claude": "All green."}


@for_claude
def test_claude_comes_back_from_ctrl_z(room):
    room.pane("claude").press("C-z")
    room.pane("claude").see("suspended")
    assert room.ask("still there?").keys() == {"claude"}


@for_claude
def test_a_pane_too_small_for_claude_holds_the_message_and_says_so(room):
    room.tmux("resize-window", "-t", room.pane("claude").id, "-y", "8")
    room.await_state("claude", "unknown")
    seq = room.send("one\ntwo\nthree\nfour")
    room.await_delivery(seq, "claude", "held", "its pane is too small")
    room.tmux("resize-window", "-t", room.pane("claude").id, "-y", "11")
    room.await_delivery(seq, "claude", "answered")
    room.tmux("resize-window", "-t", room.pane("claude").id, "-y", "50")


def test_claudes_other_views_take_no_message_and_its_daemon_ends_with_the_session(rig):
    rig.up("claude")
    rig.ask("hello")
    pane = rig.pane("claude")
    rig.await_idle()
    pane.press("C-o")
    rig.until(lambda: "transcript" in rig.seat("claude")["detail"], "its transcript")
    pane.press("C-o")
    rig.await_idle()
    pane.press("Left")
    rig.until(lambda: "list of sessions" in rig.seat("claude")["detail"], "its list of sessions")
    rig.until(lambda: any("--bg-pty-host" in p.cmdline for p in rig.processes()), "its daemon")
    rig.tmux("kill-session")
    rig.until(lambda: not rig.processes(), "every process to end")


@pytest.mark.slow_start
def test_the_answer_of_claudes_other_session_is_not_the_reply(rig):
    stops = {"Stop": [{"hooks": [{"type": "command", "command": f"cat >> {rig.root}/stops"}]}]}
    add_settings(rig.home / ".claude/settings.json", hooks=stops)

    def script(turn):
        if "errand" in turn.text:
            rig.until(lambda: any("question" in t.newest for t in rig.turns()), "the question")
            return Reply("Private.")
        if "question" in turn.newest:
            rig.until(lambda: "Private." in (rig.root / "stops").read_text(), "the errand's end")
        return Reply("Public.")

    rig.script = script
    rig.up("claude")
    rig.ask("hello")
    pane = rig.pane("claude")
    pane.press("Left")
    pane.see("moved to the background")
    pane.type("my own errand")
    pane.see("❯ my own errand")
    pane.press("Enter")
    rig.until(lambda: any("errand" in turn.text for turn in rig.turns()), "the errand to begin")
    pane.press("Escape")
    pane.see("for agents")
    assert rig.ask("a question") == {"claude": "Public."}
    assert "Private." not in str(rig.log())


@for_claude
@customised
def test_claudes_own_flags_and_hooks(room):
    room.ask("hello")
    assert "Speak like a pirate.\n\nYou are" in room.turns()[0].system
    assert room.log()[-1]["source"] == "hook"
    await_files(room, "file-hook-ran", "flag-hook-ran")


def open_with_the_keyboard(rig, cli):
    add_settings(rig.home / ".claude/settings.json", hooks=BLOCKS_A_PROMPT)
    rig.write("csp/profiles/claude.yaml", "keyless: false")
    rig.up(cli)


@pytest.mark.slow_start
@for_claude
@in_setups(CUSTOMISED, Setup("keyboard", open_with_the_keyboard))
def test_a_prompt_that_claudes_own_hook_blocks_fails_and_its_news_goes_again(room, setup):
    (room.work / "CSP.md").write_text("Use short lines.")
    room.await_delivery(room.send("to be blocked"), "claude", "failed", "No.")
    if setup != CUSTOMISED:  # Claude Code puts what was typed back into its input box
        room.await_state("claude", "typing")
        room.pane("claude").press("C-c")
    room.ask("again")
    assert "Use short lines." in room.model.last_request


@only_with("plan")
@pytest.mark.slow_start
def test_without_hooks_replies_usage_and_dialogs_come_from_the_transcript(rig, cli):
    driver = DRIVERS[cli]
    setting = driver.turn_hooks_off(rig.home)
    rig.up(cli)
    assert setting in rig.csp("doctor", status=None).stdout
    replying(rig, Reply("**exact**\n\n\tand whole"))
    assert rig.ask("hello") == {cli: "**exact**\n\n\tand whole"}

    (file := rig.work / "tracked.py").write_text("one\ntwo\n")
    replying(rig, *driver.overwrite, driver.permission, driver.question)
    seq = rig.send("go on")
    for shown in ("-two\n+three", "$ touch approved.txt"):
        approval = rig.await_approval()
        assert shown in approval["detail"]
        rig.csp("approve", approval["id"])
    rig.csp("answer", rig.await_approval()["id"], "blue")
    rig.await_delivery(seq, cli, "answered")
    assert (file.read_text(), (rig.work / "approved.txt").exists()) == ("one\nthree\n", True)
    assert "blue" in rig.turns()[-1].tool_results[0]

    rig.script = driver.plan()
    seq = rig.send("Make a plan.")
    approval = rig.await_approval()
    assert "1. Count on." in approval["detail"]
    rig.csp("answer", approval["id"], "1")
    rig.await_delivery(seq, cli, "answered")

    rig.pane(cli).command(driver.new_conversation)
    replying(rig, Reply("*after the clear*"))
    assert rig.ask("cleared") == {cli: "*after the clear*"}
    rig.until(lambda: has_counted_all(rig, cli), "the counts to agree")
    rig.csp("down")
    rig.up()
    replying(rig, Reply("*resumed*"))
    assert rig.ask("back") == {cli: "*resumed*"}
    assert "after the clear" in rig.model.last_request
    rig.csp("budget", "--tokens", 100)
    rig.await_delivery(rig.send("one too many"), cli, "held", "budget is spent")


@pytest.mark.slow_start
@only_with("use_a_key")
@in_setups(WITH_A_KEY)
def test_with_an_api_key_and_a_prompt_for_each_command(room, cli, driver):
    replying(room, driver.permission, Reply("**exact**"))
    seq = room.send("go on")
    room.csp("approve", room.await_approval()["id"])
    room.await_delivery(seq, cli, "answered")
    assert room.log()[-1]["content"] == "**exact**"
    assert "x-api-key" in room.model.last_headers
    room.until(lambda: has_counted_all(room, cli), "the counts to agree")


@pytest.mark.slow_start
@for_claude
@customised
def test_claudes_cache_writes_for_an_hour_are_priced_as_such(room, monkeypatch):
    """Keep this test last in its room. Afterwards, the model's own count of usage is wrong."""

    def total():
        return json.loads(room.csp("usage", "--json").stdout)["total"]

    room.until(lambda: has_counted_all(room, "claude"), "the earlier turns to be counted")
    earlier_cost = total()["cost_usd"]
    usage = {"input_tokens": 0, "output_tokens": 0, "cache_creation_input_tokens": 100_000}
    lifetimes = {"ephemeral_1h_input_tokens": 100_000, "ephemeral_5m_input_tokens": 0}
    monkeypatch.setattr(wire_anthropic, "_usage", lambda _: usage | {"cache_creation": lifetimes})
    room.ask("hello")

    room.until(lambda: total()["cache_write_1h_tokens"] == 100_000, "the writes to be counted")
    for_five_minutes = cost_of(CLAUDE_MODEL, UsageTotals(cache_write_tokens=100_000))
    assert total()["cost_usd"] - earlier_cost == pytest.approx(1.6 * for_five_minutes)
