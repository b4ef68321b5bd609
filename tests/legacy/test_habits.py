"""0.1's launcher, sidecar and history files."""

import json
import shutil
import socket
import sys
from pathlib import Path

import pytest

from csp.client import http_sync
from tests.support.sandbox import script_command

pytestmark = [pytest.mark.room, pytest.mark.chat]

BIN = Path(__file__).parents[2] / "bin"
TOKEN = "an-old-token-0123456789"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def test_the_launcher_reads_its_file_and_the_token_reaches_the_gateway_alone(sandbox):
    clone, port = sandbox.root / "clone", free_port()
    (clone / "bin").mkdir(parents=True)
    launcher = shutil.copy(BIN / "start-llm-groupchat.sh", clone / "bin")
    (clone / "bin" / "csp").symlink_to(sandbox.bin / "csp")
    (sandbox.bin / "dirname").symlink_to(shutil.which("dirname"))
    settings = f"""
        CSP_PORT={port}
        CSP_AUTH_TOKEN={TOKEN}
        CSP_CLAUDE_CMD="sh -c cat"
        CSP_CODEX_CMD=/Users/somebody/codex
        CSP_ORCHESTRATOR=1
        CSP_ORCH_CMD=cat
        PASSED_ON=$HOME/x
        RUN=$(touch ran)
    """
    sandbox.write("clone/config/csp.env", settings)
    strict = sandbox.run(launcher, "--detach", env={"CSP_STRICT_CLI_CHECK": "1"}, status=1)
    assert "/Users/somebody/codex" in strict.stderr

    warnings = sandbox.run(launcher, "--detach").stderr
    assert "CSP_CODEX_CMD is ignored" in warnings
    assert "line 9 does not set RUN" in warnings
    assert not (sandbox.work / "ran").exists()
    status = http_sync.call_once(sandbox.room, "room.status", token=TOKEN)
    assert status["url"].endswith(f":{port}")
    assert [(seat["id"], seat["role"]) for seat in status["seats"]] == [
        ("claude", "agent"),
        ("orchestrator", "orchestrator"),
    ]
    sandbox.csp("add", "shell", env={"CSP_AUTH_TOKEN": TOKEN})
    reply = sandbox.ask("echo $CSP_AUTH_TOKEN.", to="shell")["shell"]
    assert reply == "."
    assert TOKEN not in sandbox.tmux("show-environment", "-g")
    assert f"PASSED_ON={sandbox.home}/x" in sandbox.tmux("show-environment", "-g")


def test_a_plain_up_after_the_launchers_keeps_every_seat_and_says_that_the_routes_are_off(sandbox):
    sandbox.up(wait=False, env={"CSP_AUTH_TOKEN": TOKEN, "CSP_CLAUDE_CMD": "sh -c cat"})
    sandbox.call("seat.add", name="poller", profile="0.1-inbox")
    sandbox.call("seat.configure", paused=True)
    sandbox.send("kept")
    sandbox.csp("down")
    assert "routes of 0.1 are off" in sandbox.up(wait=False).stderr
    assert [(s["id"], s["waiting"]) for s in sandbox.status()["seats"]] == [
        ("claude", 1),
        ("poller", 1),
    ]
    sandbox.csp("down")
    assert "claude was not started again: 1 message" in sandbox.up("shell", wait=False).stderr


def test_slips_in_the_variables_are_named_and_stop_nothing(sandbox):
    slips = {"CSP_CONFIG_FILE": "nowhere.env", "CSP_CLAUDE_CMD": "cat", "CSP_ORCHESTRATOR": "1"}
    done = sandbox.csp("up", "--dry-run", env=slips | {"CSP_ORCH_CMD": "/no/such"})
    assert "nowhere.env, which is not a file" in done.stderr
    assert "CSP_ORCH_CMD is ignored" in done.stderr
    assert "orchestrator (orchestrator" in done.stdout


def test_the_old_sidecar_flags_seat_a_program_in_the_room_at_that_address(sandbox):
    sandbox.env["CSP_AUTH_TOKEN"] = TOKEN
    sandbox.gateway()
    url = sandbox.status()["url"].replace("127.0.0.1", "localhost")
    sidecar = [sys.executable, str(BIN / "csp_sidecar.py"), "--name", "Old Hand"]
    refused = sandbox.run(*sidecar, "--auth-token", "wrong", "--cmd", "cat", status=1)
    assert "not valid" in refused.stderr

    flags = ["--gateway-url", url, "--auth-token", TOKEN, "--initial-prompt", "say:ready"]
    program = script_command("scripted_tui.py", "log.jsonl").split()
    elsewhere = ["env", "CSP_ROOM=another"]
    sandbox.terminal(*elsewhere, *sidecar, *flags, "--cmd", "--", *program, "--", "--name")
    sandbox.until(lambda: len(sandbox.call("message.list")["messages"]) == 2, "its answer")
    assert [(m["from"], m["content"]) for m in sandbox.log()] == [
        ("human", "say:ready"),
        ("old-hand", "ready"),
    ]
    assert not any(TOKEN in " ".join(process.cmdline) for process in sandbox.processes())


def test_a_history_is_imported_once_with_its_senders_and_times_and_wakes_nobody(sandbox):
    def record(number, sender, to, content, kind="direct"):
        fields = {"id": f"msg-1-{number}", "timestamp": f"2025-01-0{number}T10:00:00.123Z"}
        return json.dumps(fields | {"from": sender, "to": to, "content": content, "type": kind})

    lines = [
        record(1, "SYSTEM", "broadcast", "claude-17 joined the conversation", "system"),
        record(2, "Human", "broadcast", "@ann café?"),
        '{"id": "msg-1-3", "timesta',
        record(4, "Claude \x1b[2J17", "Human", {"an": "object"}),
        "",
    ]
    (sandbox.work / "old.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig", newline="")
    done = sandbox.csp("import", "old.jsonl")
    assert "imported 2 messages" in done.stdout
    assert "1 line with no message: 3" in done.stderr
    assert not sandbox.room.is_open()

    sandbox.gateway()
    sandbox.call("seat.add", name="ann", profile="any")
    assert "2 were there already" in sandbox.csp("import", "old.jsonl").stdout
    assert [(m["timestamp"], m["from"], m["to"], m["content"]) for m in sandbox.log()] == [
        ("2025-01-02T10:00:00.123Z", "human", [], "@ann café?"),
        ("2025-01-04T10:00:00.123Z", "claude-2j17", ["human"], '{"an": "object"}'),
    ]
    assert sandbox.seat("ann")["waiting"] == 0
    sandbox.write("work/notes.txt", "hello")
    assert "not a history of CSP 0.1" in sandbox.csp("import", "notes.txt", status=1).stderr
