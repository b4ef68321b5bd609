import shlex

import pytest

from csp.sidecar import profiles
from csp.sidecar.profiles.command_line import for_resume, for_worker


@pytest.mark.parametrize(
    ("seat", "worker"),
    [
        ("claude --continue --model opus", "claude --model opus"),
        ("claude -c 'Fix the login page'", "claude"),
        ("claude --resume --model opus --fork-session", "claude --model opus"),
        ("claude --resume=abc -w feature --add-dir /tmp", "claude --add-dir /tmp"),
        ("npx -c x claude --from-pr 12", "npx -c x claude"),
        ("codex -c a=b resume --last", "codex -c a=b"),
        ("codex fork abc --cd /tmp", "codex"),
        ("gemini -r latest -i 'Fix it' --yolo", "gemini --yolo"),
        ("opencode /tmp --continue --fork", "opencode"),
        ("aider --restore-chat-history --model x", "aider --model x"),
    ],
)
def test_a_worker_has_a_new_conversation_in_its_own_folder(seat, worker):
    command = shlex.split(seat)
    profile = profiles.load(worker.split()[-1] if worker.startswith("npx") else command[0])
    assert for_worker(profile, command) == shlex.split(worker)


@pytest.mark.parametrize(
    "options",
    [
        "--disallowedTools 'Bash(git push *)' 'Bash(rm *)' --model opus",
        "--permission-mode acceptEdits --allowedTools 'Bash(pytest *)' 'Bash(touch *)'",
        "--add-dir /tmp /usr",
    ],
)
def test_every_value_of_a_list_reaches_a_worker_and_a_resumed_seat(options):
    profile = profiles.load("claude")
    given = ["claude", "Fix the login page", *shlex.split(options)]
    kept = ["claude", *shlex.split(options)]
    assert for_worker(profile, given) == kept
    assert for_resume(profile, given, "abc") == [*kept, "--resume", "abc"]
