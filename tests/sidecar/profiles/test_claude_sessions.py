"""Claude Code's other sessions run the seat's hooks too."""

import json
import os
import time
from types import SimpleNamespace

import pytest

from csp.sidecar.profiles.adapter import LaunchContext
from csp.sidecar.profiles.claude import adapter, sessions

QUESTION = ("seat", "[from human] a question")
ERRAND = ("other", "my own errand")


@pytest.fixture
def cli(tmp_path):
    environment = {"CLAUDE_CONFIG_DIR": str(tmp_path)}
    return adapter.ClaudeAdapter(LaunchContext([], "", None, tmp_path, environment=environment))


def run(cli, session):
    (folder := cli.context.scratch / "sessions").mkdir(exist_ok=True)
    (folder / f"{os.getpid()}.json").write_text(json.dumps({"sessionId": session}))


def is_heard(cli, session, prompt=None):
    """Give it the hook for a prompt, or else for a stop."""
    payload = {
        "hook_event_name": "UserPromptSubmit" if prompt else "Stop",
        "session_id": session,
        "prompt": prompt,
        "transcript_path": str(cli.context.scratch / f"{session}.jsonl"),
    }
    cli.note_hook(payload)
    return bool(cli.completed(payload))


@pytest.mark.parametrize("prompts", [(ERRAND, QUESTION), (QUESTION, ERRAND)])
def test_the_answer_of_another_session_is_not_heard(cli, prompts):
    run(cli, "seat")
    for prompt in prompts:
        is_heard(cli, *prompt)
    message = {"content": [{"type": "text", "text": "Private."}], "stop_reason": "end_turn"}
    entries = [{"type": "assistant", "message": message}, {"subtype": "turn_duration"}]
    lines = (json.dumps(entry | {"sessionId": "other"}) + "\n" for entry in entries)
    (cli.context.scratch / "other.jsonl").write_text("".join(lines))
    assert (is_heard(cli, "other"), cli.poll(), cli.session) == (False, [], "seat")
    assert is_heard(cli, "seat")


def test_a_session_that_replaces_the_seats_is_heard(cli):
    is_heard(cli, *QUESTION)  # it is interrupted, so no stop is heard
    run(cli, "other")
    assert (is_heard(cli, *ERRAND), is_heard(cli, "other"), cli.session) == (True, True, "other")


def test_a_turn_that_is_moved_to_the_background_ends_under_another_id(cli):
    run(cli, "seat")
    is_heard(cli, *QUESTION)
    assert is_heard(cli, "fork")


def test_a_second_prompt_in_the_seats_session_leaves_it_heard(cli):
    run(cli, "seat")
    is_heard(cli, *QUESTION)
    assert is_heard(cli, "seat", "my own words")


def test_another_session_is_heard_while_the_room_awaits_no_reply(cli):
    run(cli, "seat")
    is_heard(cli, *QUESTION)
    is_heard(cli, "seat")
    assert is_heard(cli, *ERRAND)


def test_a_subagents_stop_does_not_count_as_the_reply(cli):
    run(cli, "seat")
    is_heard(cli, *QUESTION)
    cli.note_hook({"hook_event_name": "Stop", "session_id": "seat", "agent_id": "a1"})
    assert not is_heard(cli, *ERRAND)


def test_the_session_on_the_screen_is_that_of_the_first_process_that_the_seat_started(
    tmp_path, monkeypatch
):
    def parents(pid):
        return [SimpleNamespace(pid=1 if pid == 11 else os.getpid())]

    def process(pid):
        return SimpleNamespace(parents=lambda: parents(pid))

    def start(pid, session):
        facts = {"sessionId": session, "startedAt": time.time() * 1000 + pid}
        (tmp_path / "sessions" / f"{pid}.json").write_text(json.dumps(facts))

    monkeypatch.setattr(sessions.psutil, "Process", process)
    (tmp_path / "sessions").mkdir()
    running = sessions.RunningSession(tmp_path)
    start(11, "in another terminal")
    assert running.current() is None
    start(12, "the seat's")
    start(13, "started by the agent")
    assert running.current() == "the seat's"
    start(12, "after /clear")
    assert running.current() == "after /clear"


def test_a_managed_setting_that_allows_only_its_own_hooks_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sessions, "_MANAGED", [tmp_path])
    assert sessions.setting_against_hooks(tmp_path, tmp_path) == ""
    managed = tmp_path / "managed-settings.json"
    managed.write_text('{"allowManagedHooksOnly": true}')
    named = sessions.setting_against_hooks(tmp_path, tmp_path)
    assert named == f"allowManagedHooksOnly in {managed}"
