"""What is particular to Gemini CLI: its hooks, its sandbox, its errors and its submit key."""

import json
import shutil

import pytest

from csp.sidecar.profiles.adapter import LaunchContext
from csp.sidecar.profiles.gemini.adapter import preload_variables
from tests.real.customised import customised
from tests.real.drivers import (
    DRIVERS,
    add_settings,
    await_files,
    has_counted_all,
    hook_that_runs,
    replying,
)
from tests.real.shared_rooms import Setup, in_setups, only_for
from tests.rig.dialogue import LONG, Reply
from tests.support.sandbox import Pane

BRIEFING = "in a group chat with"
READ_AS_GEMINI_DOES = """
import * as fs from "node:fs/promises";
const text = await fs.readFile(`${process.env.HOME}/.gemini/keybindings.json`, "utf8");
const { NODE_OPTIONS, CSP_BRIEFING_FILE } = process.env;
console.log(JSON.stringify([eval(text), CSP_BRIEFING_FILE ?? NODE_OPTIONS ?? null]));
"""
OWN = '// [mine]\r\n/* [too] */ [{"command": "-input.submit", "key": "enter"}]'
for_gemini = only_for("gemini")


@pytest.mark.slow_start
@for_gemini
@customised
def test_the_users_hooks_add_context_and_send_it_back(room):
    (room.work / "strict").touch()
    room.script = lambda turn: Reply("42" if "Run the tests." in turn.text else "41")
    for _ in range(3):
        assert room.ask("how many?") == {"gemini": "42"}
    (room.work / "strict").unlink()
    assert [message["content"] for message in room.log()] == ["how many?", "41", "42"] * 3
    assert all(f"It is {when}." in room.model.last_request for when in ("Monday", "noon"))


@pytest.mark.slow_start
def test_geminis_files_are_found_where_its_macos_sandbox_keeps_them(rig):
    add_settings(rig.home / ".gemini/settings.json", model={"name": "gemini-2.5-flash"})
    shutil.copytree(rig.home / ".gemini", rig.home / ".cache/.gemini")
    rig.script = lambda turn: Reply("**exact**")
    rig.up("gemini=SANDBOX=sandbox-exec gemini")
    assert rig.ask("xylophone") == {"gemini": "**exact**"}
    assert rig.model.last_path.startswith("/v1beta/models/")
    assert not list((rig.home / ".gemini").rglob("session-*"))
    rig.until(lambda: has_counted_all(rig, "gemini"), "the counts to agree")
    rig.csp("down")
    rig.up()
    assert rig.ask("again") == {"gemini": "**exact**"}
    assert "xylophone" in rig.model.last_request


@pytest.mark.slow_start
@for_gemini
@customised
def test_the_briefing_follows_the_users_own_system_prompt(room):
    room.ask("hello")
    assert all(text in room.turns()[-1].system for text in ("Be brief.", "Be kind.", BRIEFING))
    assert room.model.last_request.count(BRIEFING) == 1


def open_without_the_file(rig, cli):
    """The container of its sandbox gets the module, and not the variable that names the file."""
    rig.write("wrapper", '#!/bin/sh\nunset CSP_BRIEFING_FILE\nexec gemini "$@"\n').chmod(0o755)
    rig.up(f"gemini={rig.root}/wrapper")
    rig.await_delivery(rig.send("DO:400"), "gemini", "failed")


after_a_failed_first_prompt = in_setups(Setup("briefing in prompts", open_without_the_file))


@pytest.mark.slow_start
@for_gemini
@after_a_failed_first_prompt
def test_a_briefing_that_went_with_a_failed_prompt_goes_again(room):
    """The last request is for the `room` fixture's greeting, which followed the failed prompt."""
    request = room.model.last_request
    assert request.count(BRIEFING) == 1
    assert BRIEFING not in json.dumps(json.loads(request)["systemInstruction"])


@pytest.mark.slow_start
@for_gemini
@after_a_failed_first_prompt
def test_a_briefing_in_prompts_outlasts_a_compression_in_the_middle_of_a_turn(room):
    (room.work / "CSP.md").write_text("Follow the xylophone guide.")
    for number in range(3):
        replying(room, Reply(LONG, input_tokens=100_000 * (number + 1)))
        room.ask(f"question {number}")
    replying(room, Reply(shell="echo hi", input_tokens=600_000), Reply("Done."))
    assert room.ask("and now?") == {"gemini": "Done."}
    request = room.model.last_request
    assert "question 0" not in request
    assert (BRIEFING in request, "xylophone guide" in request) == (True, True)


@pytest.mark.slow_start
@for_gemini
@customised
def test_keep_trying_counts_as_taken_although_the_same_question_comes_back(room):
    room.script = lambda turn: Reply(limit_resets_in=3600)
    seq = room.send("A long job.")
    for _ in range(5):
        approval = room.await_approval()
        asked = len(room.turns())
        room.csp("answer", approval["id"], "Keep trying")
        room.until(lambda asked=asked: len(room.turns()) > asked, "another request")
    room.csp("answer", room.await_approval()["id"], "Stop")
    room.await_delivery(seq, "gemini", "failed")


@pytest.mark.slow_start
def test_a_prompt_in_a_tiny_pane_says_that_its_command_is_out_of_view(rig):
    rig.up("gemini", size=(80, 12))
    replying(rig, DRIVERS["gemini"].permission)
    rig.send("go on")
    approval = rig.await_approval()
    assert "touch approved.txt" not in rig.pane("gemini").screen()
    assert approval["detail"].startswith("The question may be out of view.")


@pytest.mark.slow_start
def test_geminis_trust_dialog_is_seen_although_its_title_says_ready(rig):
    rig.work = rig.root / "never trusted"
    rig.work.mkdir()
    rig.keep_geminis_launcher()
    rig.up("gemini", wait=False)
    seq = rig.send("first words")
    rig.await_delivery(seq, "gemini", "held", "trust this folder")
    rig.pane("gemini").press("Enter")
    rig.await_delivery(seq, "gemini", "answered")
    assert [turn.newest for turn in rig.turns()] == ["[from human] first words"]
    assert rig.log()[-1]["source"] == "transcript"


@pytest.mark.slow_start
def test_geminis_setup_gives_exact_replies_in_a_resumed_conversation_and_is_idle_outside(rig):
    add_settings(
        rig.home / ".gemini/settings.json", hooks={"BeforeAgent": hook_that_runs("touch hook-ran")}
    )
    rig.script = lambda turn: Reply("**exact**")
    rig.csp("setup", "gemini", "--yes")
    start = ("new-session", "-d", "-P", "-F", "#{pane_id}", "-x", "100", "-y", "40")
    outside = Pane(rig, rig.tmux(*start, "gemini", "-i", "on my own").strip())
    outside.see("exact")
    rig.until(lambda: "hook" not in outside.screen().lower(), "no word of a hook to remain")
    await_files(rig, "hook-ran")
    (rig.work / "hook-ran").unlink()
    rig.tmux("kill-pane", "-t", outside.id)

    rig.up("gemini=gemini --resume latest")
    rig.pane("gemini").see("on my own")
    assert rig.ask("hello") == {"gemini": "**exact**"}
    assert "on my own" in rig.model.last_request
    await_files(rig, "hook-ran")


@pytest.mark.parametrize(("bindings", "options"), [(None, None), (OWN, "--no-warnings")])
def test_the_submit_keys_module_keeps_the_users_own_bindings_and_options(rig, bindings, options):
    if bindings:
        rig.write("home/.gemini/keybindings.json", bindings)
    rig.env.pop("NODE_OPTIONS", None)
    own = {"NODE_OPTIONS": options} if options else {}
    variables = preload_variables(LaunchContext([], "", None, rig.root, environment=own))
    variables["CSP_BRIEFING_FILE"] = str(rig.root / "briefing")
    done = rig.run("node", "--input-type=module", "-e", READ_AS_GEMINI_DOES, env=variables)
    read, inherited = json.loads(done.stdout)
    assert read[0] == {"command": "input.submit", "key": "ctrl+alt+shift+f11"}
    assert read[2:] == ([{"command": "-input.submit", "key": "enter"}] if bindings else [])
    assert inherited == options
