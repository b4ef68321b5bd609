"""What is particular to Gemini CLI: its hooks, its sandbox's folder, and its errors."""

import json
import shlex
import shutil

import pytest

from tests.real.drivers import add_settings, has_counted_all, replying
from tests.rig.dialogue import LONG, Reply

pytestmark = pytest.mark.slow_start
BRIEFING = "in a group chat with"
SENDS_BACK_ONCE = (
    """grep -q '"stop_hook_active": *true' || { echo 'Run the tests.' >&2; exit 2; }"""
)


def hook(command):
    return [{"hooks": [{"type": "command", "command": command}]}]


def adding(text):
    return hook(
        shlex.join(["echo", json.dumps({"hookSpecificOutput": {"additionalContext": text}})])
    )


def test_the_users_hooks_add_context_and_send_it_back(rig):
    hooks = {
        "SessionStart": adding("It is Monday."),
        "BeforeAgent": adding("It is noon."),
        "AfterAgent": hook(f"sleep 3; {SENDS_BACK_ONCE}"),
    }
    add_settings(rig.home / ".gemini/settings.json", hooks=hooks)
    rig.script = lambda turn: Reply("42" if "Run the tests." in turn.text else "41")
    rig.up("gemini")
    for _ in range(3):
        assert rig.ask("how many?") == {"gemini": "42"}
    assert [message["content"] for message in rig.log()] == ["how many?", "41", "42"] * 3
    assert all(f"It is {when}." in rig.model.last_request for when in ("Monday", "noon"))


def test_with_its_files_where_its_macos_sandbox_keeps_them(rig):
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


def test_the_briefing_follows_the_users_own_system_prompt(rig):
    rig.write("home/system.md", "Be brief.")
    rig.write("home/.gemini/GEMINI.md", "Be kind.")
    rig.up(f"gemini=GEMINI_SYSTEM_MD={rig.home}/system.md gemini")
    rig.ask("hello")
    assert all(text in rig.turns()[-1].system for text in ("Be brief.", "Be kind.", BRIEFING))
    assert rig.model.last_request.count(BRIEFING) == 1


def up_without_the_file(rig):
    """The container of its sandbox gets the module, and not the variable that names the file."""
    rig.write("wrapper", '#!/bin/sh\nunset CSP_BRIEFING_FILE\nexec gemini "$@"\n').chmod(0o755)
    rig.up(f"gemini={rig.root}/wrapper")


def test_a_briefing_that_went_with_a_failed_prompt_goes_again(rig):
    up_without_the_file(rig)
    rig.await_delivery(rig.send("DO:400"), "gemini", "failed")
    rig.ask("hello")
    assert rig.model.last_request.count(BRIEFING) == 1
    assert BRIEFING not in rig.turns()[-1].system


def test_a_briefing_in_prompts_outlasts_a_compression_in_the_middle_of_a_turn(rig):
    up_without_the_file(rig)
    (rig.work / "CSP.md").write_text("Follow the xylophone guide.")
    for number in range(3):
        replying(rig, Reply(LONG, input_tokens=100_000 * (number + 1)))
        rig.ask(f"question {number}")
    replying(rig, Reply(shell="echo hi", input_tokens=600_000), Reply("Done."))
    assert rig.ask("and now?") == {"gemini": "Done."}
    request = rig.model.last_request
    assert "question 0" not in request
    assert (BRIEFING in request, "xylophone guide" in request) == (True, True)


def test_keep_trying_counts_as_taken_although_the_same_question_comes_back(rig):
    add_settings(rig.home / ".gemini/settings.json", model={"name": "gemini-2.5-flash"})
    rig.script = lambda turn: Reply(limit_resets_in=3600)
    rig.up("gemini")
    rig.send("A long job.")
    for _ in range(5):
        (approval,) = rig.until(lambda: rig.call("approval.list")["approvals"], "the question")
        asked = len(rig.turns())
        rig.csp("answer", approval["id"], "Keep trying")
        rig.until(lambda asked=asked: len(rig.turns()) > asked, "another request")
