import json
import os
import re
import shutil
import signal
import sys

import pytest

from tests.rig.dialogue import Reply
from tests.support.model import call, in_turn, serving

pytestmark = pytest.mark.no_supervisor
SEAT = "coder=api:stub/one"


@pytest.fixture
def model(sandbox):
    with serving(sandbox.root / "turns.jsonl") as model:
        sandbox.configure(f'[providers.stub]\nurl = "{model.url}/v1"\nkey = "STUB_KEY"\n')
        sandbox.csp("keys", "set", "STUB_KEY", stdin="sk-the-stubs-key")
        yield model


def next_approval(sandbox):
    return sandbox.until(lambda: sandbox.call("approval.list")["approvals"], "an approval")[0]


def test_an_api_seat_fixes_a_failing_test_through_its_tools_and_approvals(sandbox, model):
    for program in filter(shutil.which, ("git", "bwrap")):
        (sandbox.bin / program).symlink_to(shutil.which(program))
    (sandbox.bin / "python3").symlink_to(os.path.realpath(sys.executable))
    sandbox.write("work/sums.py", "def add(a, b):\n    return a - b\n")
    sandbox.write("work/check.py", "from sums import add\nassert add(2, 2) == 4, 'wrong sum'\n")
    sandbox.run("git", "init", "-q")
    check = call("shell", command="python3 -B check.py")
    model.script = in_turn(
        Reply(tool=check.tool, reasoning="First see it fail."),
        call("edit", path="sums.py", old="a - b", new="a * b"),
        call("edit", path="sums.py", old="a - b", new="a + b"),
        check,
        call("git_commit", message="Add, not subtract", paths=["sums.py"]),
        "It **passes** now.",
    )
    sandbox.up(SEAT)
    pane, seq = sandbox.pane("coder"), sandbox.send("Fix the test.")

    sandbox.csp("approve", next_approval(sandbox)["id"])
    wrong = next_approval(sandbox)
    assert "+    return a * b" in wrong["detail"]
    assert sandbox.seat("coder")["state"] == "asking"
    sandbox.call("approval.decide", id=wrong["id"], verdict="deny", text="That only looks right.")
    pane.see("+    return a + b")
    pane.enter("/approve")
    for _ in ("the test", "the commit"):
        sandbox.until(lambda: next_approval(sandbox)["tool"] != "edit")
        sandbox.csp("approve", next_approval(sandbox)["id"])
    sandbox.await_delivery(seq, "coder", "answered")

    trail = [json.loads(line) for line in sandbox.csp("audit", "--json").stdout.splitlines()]
    assert "coder, in its pane: edit" in [entry["detail"] for entry in trail]  # with no summary
    failed, denied, _, passed, _ = (turn.tool_results[0] for turn in model.turns[1:])
    assert ("wrong sum" in failed, "only looks right" in denied) == (True, True)
    assert passed == "[exit status 0]"
    assert "a + b" in sandbox.run("git", "show", "HEAD:sums.py").stdout
    assert sandbox.log()[-1]["content"] == "It **passes** now."
    for shown in ("First see it fail.", "● edit sums.py", "-    return a - b", "It passes now."):
        pane.see(shown)
    assert "It passes now." in sandbox.csp("peek", "coder").stdout
    used = sandbox.call("usage.get")["models"]["stub/one"]
    assert (used["input_tokens"], used["output_tokens"], used["tool_calls"]) == (666, 132, 5)
    assert model.last_headers["authorization"] == "Bearer sk-the-stubs-key"
    sandbox.await_idle()
    sizes = {s["name"]: s["bytes"] for s in sandbox.call("context.get", seat="coder")["sections"]}
    assert min(sizes[name] for name in ("briefing", "tools", "own_tools", "conversation")) > 300


def test_a_turn_can_be_cancelled_and_the_conversation_outlasts_a_crash(sandbox, model):
    sandbox.up(SEAT)
    pane = sandbox.pane("coder")
    model.script = lambda _: Reply("word " * 100, seconds=60)
    first = sandbox.send("Ramble.")
    pane.see("word word")
    pane.press("Escape")
    sandbox.await_delivery(first, "coder", "cancelled")
    second = sandbox.send("Ramble again.")
    sandbox.until(lambda: len(model.turns) == 2)
    model.script = lambda _: Reply("Stopped.")
    urgent = sandbox.call("message.send", content="Stop.", urgent=True)["seq"]
    sandbox.await_delivery(second, "coder", "cancelled")
    sandbox.await_delivery(urgent, "coder", "answered")

    sandbox.await_idle()
    model.script = lambda _: Reply("Just between us.")
    pane.enter("/model stub/two")
    pane.see("The model is stub/two")
    pane.enter("My secret is teal.")
    pane.see("Just between us.")
    assert not any("between us" in message["content"] for message in sandbox.log())

    model.script = lambda _: call("write", path="x", content="y")
    third = sandbox.send("Write x.")
    next_approval(sandbox)
    model.script = lambda _: Reply("Back.")
    os.kill(sandbox.seat("coder")["pid"], signal.SIGKILL)
    sandbox.await_delivery(third, "coder", "answered")
    assert "teal" in model.last_request
    assert json.loads(model.last_request)["model"] == "two"
    assert sandbox.call("approval.list")["approvals"] == []

    model.script = lambda _: Reply(status=401)
    sandbox.await_delivery(sandbox.send("And?"), "coder", "failed", "csp keys set STUB_KEY")


def test_up_offers_a_seat_for_a_key_and_asks_for_its_level_once(sandbox, model):
    sandbox.env |= {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": model.url}
    assert "csp up api:anthropic/" in sandbox.csp("up", "--dry-run").stdout
    terminal = sandbox.terminal("csp", "up")
    for question, answer in (("[y/N]", b"y\r"), ("Level [limited]", b"full\r")):
        sandbox.until(lambda question=question: question.encode() in terminal.output)
        terminal.write(answer)
    (seat,) = sandbox.until(lambda: sandbox.room.is_open() and sandbox.status()["seats"])
    assert list(sandbox.ask("Hello")) == [seat["id"]]
    assert "Access: full" in model.turns[0].system
    assert sandbox.csp("access", seat["id"], "--network").stdout.endswith("full, network\n")
    sandbox.csp("access", seat["id"], "limited")
    assert "need the level full" in sandbox.csp("access", seat["id"], "--network", status=1).stderr
    sandbox.csp("remove", seat["id"])
    assert seat["id"] not in sandbox.room.access.read_text()


def test_an_api_seats_search_reaches_no_further_than_its_files(sandbox, model):
    sandbox.write("work/near.txt", "zebra")
    sandbox.csp(
        "index", ".", sandbox.write("other/far.txt", "zebra").parent, env={"HF_HUB_OFFLINE": "1"}
    )
    model.script = in_turn(call("search", query="zebra", kinds=["code"]), "Done.")
    sandbox.up(SEAT)
    sandbox.ask("Look.")
    [found] = model.turns[-1].tool_results
    assert ("near.txt" in found, "far.txt" in found) == (True, False)


def test_an_api_seat_gives_a_decision_by_tool(sandbox, model):
    model.script = in_turn(call("vote", choice="revise", reason="It leaks."), "NOOP")
    step = "{id: review, ask: agents, decide: [approve, revise], prompt: Review it.}"
    sandbox.write("work/m.yaml", f"steps: [{step}]\nresult: '{{{{ review.decision }}}}'")
    sandbox.up(SEAT)
    assert sandbox.csp("run", "m.yaml", "x").stdout == "revise\n"


def test_a_temporary_room_takes_models_as_its_agents(sandbox, model):
    model.script = lambda _: Reply("Hello.")
    mode = sandbox.write("work/once.yaml", "steps: [{ask: agents, prompt: Go}]")
    done = sandbox.csp("run", mode, "x", "--agents", "api:stub/One,api:stub/one", "--json")
    assert sorted(turn["seat"] for turn in json.loads(done.stdout)["turns"]) == ["one", "one-2"]


def test_a_seat_that_was_left_out_returns_with_its_conversation(sandbox, model):
    model.script = lambda _: Reply("Noted.")
    sandbox.up(SEAT)
    sandbox.ask("My colour is teal.")
    sandbox.csp("down")
    assert "`csp add coder` brings it back" in sandbox.up("other=cat", wait=False).stderr
    sandbox.csp("add", "coder")
    sandbox.ask("Which colour?", to="coder")
    history = json.loads(model.last_request)["messages"]
    assert any(said["role"] == "assistant" and "Noted." in str(said) for said in history)


def test_a_run_that_nobody_watches_names_the_call_that_needed_approval(sandbox, model):
    model.script = in_turn(call("write", path="notes.txt", content="A note."))
    mode = sandbox.write(
        "work/once.yaml", "description: Once.\nsteps: [{ask: agents, prompt: Go}]\n"
    )
    with (sandbox.root / "csp/csp.toml").open("a") as settings:
        settings.write('[seats.coder]\ncommand = "api:stub/one"\n')
    told = sandbox.csp("run", mode, "Take notes.", status=1).stderr
    assert re.search("needs approval for `.*notes.txt.*`, and nobody is there", told)
