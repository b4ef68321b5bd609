"""Approvals in the chat, a lent terminal, budgets and presets, in real tmux."""

import json
import shlex
import sys

import pytest

from csp.client import http_sync

pytestmark = pytest.mark.no_supervisor


@pytest.mark.quick
def test_the_chat_shows_a_dialog_at_once_and_answers_only_the_one_that_was_in_view(sandbox, tui):
    sandbox.install("notify-send", "sh -c 'echo \"$@\" >> noticed' -")
    sandbox.configure('notify = "desktop"')
    sandbox.up(tui("ann"))
    chat = sandbox.pane("chat")
    sandbox.send("dialog")
    chat.see("a1 ann: Run it? (y/n) · /approve /deny")
    sandbox.until(
        lambda: "1" in sandbox.tmux("list-windows", "-F", "#{window_bell_flag}"), "a bell"
    )
    sandbox.until((sandbox.work / "noticed").exists, "a desktop notice")

    chat.type("/approve ")
    chat.see("› /approve")
    sandbox.pane("ann").press("n")
    seq = sandbox.send("another dialog")
    chat.see("a2 ann: Run it?")
    chat.press("Enter")
    chat.see("a1 is closed")
    chat.press("C-c")
    chat.enter("/deny a2 it's too late")
    sandbox.await_delivery(seq, "ann", "answered")
    sandbox.until(lambda: "it's too late" in tui.heard("ann")[-1], "the reason")
    assert [event["dialog"] for event in tui.events("ann") if "dialog" in event] == ["n", "n"]
    assert "deny a2" in sandbox.csp("audit").stdout


def test_an_agent_uses_a_granted_repl_until_the_human_presses_a_key_there(sandbox, tui):
    sandbox.up(tui("ann"), f"repl={shlex.quote(sys.executable)} -q")
    seat = {"CSP_SEAT": "ann", "CSP_SEAT_FILE": str(sandbox.room.tokens / "ann")}
    assert "csp grant ann repl" in sandbox.csp("peek", "repl", env=seat, status=1).stderr
    for owners in (["grant", "ann", "repl"], ["approve", "a1"]):
        assert "not allowed inside a seat" in sandbox.csp(*owners, env=seat, status=1).stderr

    sandbox.pane("chat").enter("/grant ann repl --keys")
    sandbox.pane("chat").see("ann can type into repl")
    typed = {"seat": "repl", "text": "6 * 7", "keys": ["Enter"]}
    token = (sandbox.room.tokens / "ann").read_text()
    http_sync.call_once(sandbox.room, "terminal.press", typed, token=token)
    sandbox.until(lambda: "42" in sandbox.csp("peek", "repl", env=seat).stdout, "the result")

    sandbox.pane("repl").type("1")
    sandbox.pane("chat").see("ann can no longer see repl")
    assert "is not allowed to see" in sandbox.csp("peek", "repl", env=seat, status=1).stderr
    assert ">>> 1" in sandbox.csp("peek", "repl").stdout


def test_a_tiny_budget_stops_two_chattering_agents_until_it_is_raised(sandbox, tui):
    def said():
        return sum(len(tui.heard(name)) for name in ("ann", "bob"))

    def await_the_stop():
        def is_held():
            return any("budget is spent" in s["held"] for s in sandbox.call("room.status")["seats"])

        sandbox.until(is_held, "the budget to hold a message")

    sandbox.configure("hop_limit = 1000\n[budget.room]\ntokens = 400")
    sandbox.up(tui("ann", "chatter:bob"), tui("bob", "chatter:ann"))
    sandbox.send("begin", to="ann")
    await_the_stop()
    chat, before = sandbox.pane("chat"), said()
    chat.see("The room's budget is spent. Raise it with /budget --tokens N")
    total = json.loads(sandbox.csp("usage", "--json").stdout)["total"]
    assert (total["estimated"], total["cost_usd"]) == (True, None)
    assert 400 <= total["input_tokens"] + total["output_tokens"] < 430

    chat.enter("/budget --tokens 0.5k")
    chat.see("of 500 tokens")
    sandbox.until(lambda: said() > before, "the talk to go on")
    await_the_stop()
    assert "~" in (usage := sandbox.csp("usage").stdout)
    sandbox.csp("down")
    assert sandbox.csp("usage").stdout == usage


def test_a_preset_and_the_rooms_instructions_reach_a_seat_as_csp_context_shows(sandbox, tui):
    preset = 'command = "tui doubter.jsonl"\nflags = ["reports"]\npersona = "Doubt it."'
    sandbox.configure(f"[presets.doubter]\n{preset}")
    sandbox.csp("instruct", "Only fix tests.")
    sandbox.up("doubter")
    seq = json.loads(sandbox.csp("send", "--wait", "--json", "hello").stdout)["seq"]
    (prompt,) = [event["prompt"] for event in tui.events("doubter")]
    assert "Doubt it.\n[from csp] Instructions of this room:\nOnly fix tests." in prompt
    assert prompt in sandbox.csp("context", "doubter", seq).stdout
    assert json.loads(sandbox.csp("context", "doubter", "--json").stdout)["prompt"] == ""
