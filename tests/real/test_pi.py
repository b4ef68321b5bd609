"""pi with the extensions that its users write, and as a goal's worker."""

import json

import pytest

from tests.real.drivers import replying, said
from tests.real.shared_rooms import Setup, in_setups, only_for
from tests.real.test_goal import doing_one_task
from tests.rig.dialogue import Reply, lasting_a_minute
from tests.rig.homes.pi import FOLDER

EXTENSION = r"""
import { existsSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

export default function (pi) {
  pi.on("input", ({ text }) => {
    if (text.endsWith("rewrite me")) return { action: "transform", text: "Other words." };
  });
  pi.on("before_agent_start", async ({ prompt }) => {
    if (prompt === "start slowly") writeFileSync("starting", "");
    while (existsSync("starting")) await sleep(20);
    if (prompt.endsWith("be a pirate")) return { systemPrompt: "You are a pirate." };
  });
  pi.on("agent_end", ({ messages }) => {
    if (messages.at(-1).content[0]?.text === "A first try.") {
      pi.sendUserMessage("Try again.", { deliverAs: "followUp" });
    }
  });
  pi.on("tool_call", async ({ input }, ctx) => {
    if (input.command === "echo hello") input.command += ` ${await ctx.ui.input("Which name?")}`;
    if (input.command !== "echo custom") return;
    await ctx.ui.custom((_tui, _theme, _keys, done) => {
      return { render: () => ["Press any key"], invalidate() {}, handleInput: done };
    });
  });
}
"""


def open_with_extensions(rig, cli):
    rig.write(f"home/{FOLDER}/extensions/more.js", EXTENSION)
    rig.up(cli)


pytestmark = [only_for("pi"), pytest.mark.slow_start]
extended = in_setups(Setup("extended", open_with_extensions))


@extended
def test_escape_does_not_move_a_waiting_message_into_the_editor(room, cli):
    room.script = lambda turn: (
        Reply("ok") if "from the room" in turn.text else lasting_a_minute("flowing")
    )
    pane = room.pane(cli)
    pane.command("start slowly")  # pi has begun this turn, and still reports that it is idle
    room.until((room.work / "starting").exists, "the extension")
    room.await_idle()
    seq = room.send("from the room")
    room.await_state(cli, "busy")
    (room.work / "starting").unlink()
    pane.see("flowing")
    pane.press("Escape")
    room.await_delivery(seq, cli, "answered")
    last_lines = [turn.newest.splitlines()[-1] for turn in room.turns()]
    assert last_lines == ["start slowly", "[from human] from the room"]


@extended
def test_a_prompt_that_an_extension_rewrites_is_still_answered(room, cli):
    replying(room, Reply("ok"))
    assert room.ask("rewrite me") == {cli: "ok"}
    assert room.turns()[0].newest == "Other words."


@extended
def test_a_replaced_system_prompt_keeps_the_briefing(room):
    replying(room, Reply(shell="echo hi"))
    room.ask("be a pirate")
    assert [turn.system.startswith("You are a pirate.") for turn in room.turns()] == [True, True]
    assert [turn.system.count("in a group chat with") for turn in room.turns()] == [1, 1]


@extended
def test_an_extensions_follow_up_prompt_continues_the_turn(room, cli):
    replying(room, Reply("A first try."), Reply("Better."))
    assert room.ask("go") == {cli: "Better."}
    assert said(room) == ["go", "A first try.", "Better."]


@extended
def test_a_dialog_for_text_is_answered_from_the_room_after_a_reload(room, cli):
    room.pane(cli).command("/reload")
    room.pane(cli).see("Reloaded")
    replying(room, Reply(shell="echo hello"))
    seq = room.send("go")
    approval = room.await_approval()
    assert approval["summary"].startswith("Which name?")
    room.call("approval.decide", id=approval["id"], verdict="answer", text="Ada")
    room.await_delivery(seq, cli, "answered")
    assert [result.strip() for result in room.turns()[-1].tool_results] == ["hello Ada"]


@extended
def test_a_custom_dialog_is_shown_in_the_room_and_answered_in_the_pane(room, cli):
    replying(room, Reply(shell="echo custom"))
    seq = room.send("go")
    approval = room.await_approval()
    assert ("Press any key" in approval["detail"], approval["verdicts"]) == (True, [])
    room.pane(cli).type("x")
    room.await_delivery(seq, cli, "answered")


def test_a_project_is_trusted_from_the_queue(rig, cli):
    rig.write("work/.pi/settings.json", json.dumps({"editorPaddingX": 3}))
    rig.write("work/.pi/APPEND_SYSTEM.md", "Trust me.")
    rig.up(cli, wait=False)
    seq = rig.send("go")
    approval = rig.await_approval()
    assert approval["summary"] == "Trust project folder?"
    rig.csp("approve", approval["id"])
    rig.await_delivery(seq, cli, "answered")
    assert "Trust me." in rig.turns()[0].system


def test_a_message_fails_at_once_without_a_login(rig, cli):
    (rig.home / FOLDER / "auth.json").unlink()
    rig.up("pi=pi --provider openrouter --model moonshotai/kimi-k2.7-code")
    rig.await_delivery(rig.send("go"), cli, "failed", "Type /login")


def test_it_works_on_a_goal_whose_plan_warns_that_it_asks_no_permission(rig, cli):
    rig.script = doing_one_task(Reply(shell="echo a > a.txt"))
    rig.run("git", "commit", "--quiet", "--allow-empty", "--message", "Begin")
    rig.up(cli)
    assert "pi is started with no permission prompts" in rig.csp("doctor", status=None).stdout
    rig.csp("goal", "create", "Write a.txt", "--check", "test -f a.txt")
    assert "pi runs with no permission prompts" in rig.csp("goal", "plan", "g1").stdout
    rig.csp("goal", "start", "g1")
    rig.until(lambda: rig.call("goal.get", id="g1")["status"] == "done", "the goal")
    assert rig.run("git", "show", "csp/g1:a.txt").stdout == "a\n"
