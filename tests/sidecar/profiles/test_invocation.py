"""A CLI behind `env`, a runner, a link or a script: its profile, its variables and its flags."""

import json
import os
import shlex
import sqlite3
import subprocess

import pytest

from csp.config.csp_toml import Config
from csp.launcher import plan
from csp.protocol.errors import CspError
from csp.sidecar import profiles
from csp.sidecar.profiles import adapter, command_line, invocation
from csp.storage import files

SHOWS_ITS_HOME = '#!/bin/sh\nprintf %s "$CODEX_HOME"\n'


@pytest.fixture(autouse=True)
def program(tmp_path, monkeypatch):
    """Put stand-ins for the CLIs on PATH, and return a way to add a program."""
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("CODEX_HOME", raising=False)

    def write(name, text):
        files.write_private(tmp_path / "bin" / name, text, 0o700)

    for name in ("claude", "codex", "gemini", "opencode", "aider"):
        write(name, SHOWS_ITS_HOME)
    return write


def launch(line, scratch):
    """Return the adapter of a seat, and the command that would be run."""
    seat = plan.for_seat(f"seat={line}", Config())
    found = command_line.invocation_of(seat.profile, seat.command)
    context = adapter.LaunchContext(
        [], "", "Brief.", scratch, None, found.environment, found.wrapper_arguments
    )
    cli = adapter.adapter_class(seat.profile)(context)
    return cli, command_line.for_launch(seat.profile, cli, seat.command)


@pytest.mark.parametrize(
    "script",
    [
        'export CODEX_HOME="$HOME/my work"\nexec codex "$@"',
        'CODEX_HOME=~/work exec codex "$@"  # not claude "$@"',
        "exec env CODEX_HOME='/a $b' \\\n  codex \"$@\"",
        'base=/x; CODEX_HOME=${base}/y; export CODEX_HOME; codex "$@"',
        'export CODEX_HOME="${ELSEWHERE:-$HOME/w}" KEY="$(echo "a b")"\nnice -n 5 codex "$@"',
        'CODEX_HOME=/not/exported\ncodex "$@"',
        'set -a\n. "$HOME/bin/variables"\nif true; then echo -n; fi\nexec inner "$@"',
        '. ~/bin/library\nexport CODEX_HOME=/x\nexec codex "$@"',
        'export CODEX_HOME=/x\nexec env -u CODEX_HOME codex "$@"',
        'export CODEX_HOME=/x\nunset OTHER CODEX_HOME\nexec codex "$@"',
    ],
)
def test_a_script_is_read_as_the_shell_runs_it(program, script):
    program("library", 'say() {\n  echo "$@"\n}\n' * 50 + f"if true; then\n: {'x' * 70_000}\nfi\n")
    program("variables", "CODEX_HOME=/sourced\n")
    program("inner", '#!/usr/bin/env bash\nCODEX_HOME="$CODEX_HOME/inner" codex "$@"\n')
    program("work", f"#!/bin/bash\n{script}\n")
    profile = profiles.for_command(["work"])
    assert profile.name == "codex"
    read = command_line.invocation_of(profile, ["work"]).environment.get("CODEX_HOME", "")
    assert read == subprocess.check_output(["work"], text=True)


@pytest.mark.parametrize(
    "line",
    ["env -u A B=c claude", "nice -n 5 claude", "npx -y claude@latest", "cc", "sh ~/bin/work"],
)
def test_the_profile_is_found_behind_a_runner_or_a_link(program, tmp_path, line):
    program("work", 'exec claude "$@"')
    (tmp_path / "bin/cc").symlink_to("claude")
    assert profiles.for_command(shlex.split(line.replace("~", str(tmp_path)))).name == "claude"


@pytest.mark.parametrize(
    "text",
    [
        "#!/bin/sh\nexec claude",
        '#!/bin/sh\nclaude "$@" | tee log',
        '#!/bin/sh\ndocker run -it image claude "$@"',
        '#!/usr/bin/env python3\nos.execvp("claude", sys.argv)',
    ],
)
def test_a_wrapper_that_may_not_take_flags_gets_a_hint(program, text):
    program("work", text)
    seat = plan.for_seat("work", Config())
    assert seat.profile.name == "generic"
    assert 'profile = "claude"` under [seats.work]' in plan.hints(seat)[0]


def test_a_script_that_calls_itself_and_no_cli_gets_no_hint(program):
    program("work", '#!/bin/sh\n# not claude\n. work\nwork "$@"; work "$@"')
    assert plan.hints(plan.for_seat("work", Config())) == []


@pytest.mark.parametrize(
    "script",
    [
        'export CODEX_HOME=$(cat place)\ncodex "$@"',
        '[ -d /a ] && export CODEX_HOME=/a\ncodex "$@"',
        'if [ -d /a ]; then CODEX_HOME=/a codex "$@"; else codex "$@"; fi',
    ],
)
def test_a_home_that_cannot_be_read_off_the_script_has_to_be_stated(program, tmp_path, script):
    program("work", f"#!/bin/sh\n{script}")
    with pytest.raises(CspError, match="CODEX_HOME=VALUE work"):
        launch("work", tmp_path)
    assert launch("CODEX_HOME=/a work", tmp_path)[0].context.environment["CODEX_HOME"] == "/a"


@pytest.mark.parametrize("line", ["CODEX_HOME=~/b/.codex codex", "env HOME=$HOME/b codex"])
def test_codex_keeps_the_instructions_of_its_own_home(tmp_path, line):
    files.write_private(tmp_path / ".codex/config.toml", 'developer_instructions = "First."')
    files.write_private(tmp_path / "b/.codex/config.toml", 'developer_instructions = "Second."')
    assert 'developer_instructions="Second.\\n\\nBrief."' in launch(line, tmp_path)[1]


def test_a_wrappers_own_flags_are_merged_and_their_risks_named(program, tmp_path):
    files.write_private(tmp_path / "work.json", '{"permissions": {"deny": ["Bash"]}}')
    flags = "--settings ~/work.json --dangerously-skip-permissions"
    program("work", f'#!/bin/sh\nexec claude {flags} "$@"')
    _, command = launch("work --append-system-prompt Mine.", tmp_path)
    assert command[-2:] == ["--append-system-prompt", "Mine.\n\nBrief."]
    assert json.loads((tmp_path / "settings.json").read_text())["permissions"]["deny"] == ["Bash"]
    assert "skip-permissions" in command_line.risks_of(profiles.load("claude"), ["work"])[0]


def test_gemini_is_followed_and_set_up_in_its_own_home(tmp_path):
    line = f"GEMINI_CLI_HOME={tmp_path}/b gemini"
    cli, command = launch(line, tmp_path)
    entries = ({"sessionId": command[-1]}, {"type": "gemini", "content": "found"})
    path = tmp_path / f"b/.gemini/tmp/p/chats/session-x-{command[-1][:8]}.jsonl"
    files.write_private(path, "".join(json.dumps(entry) + "\n" for entry in entries))
    assert [event.text for event in cli.poll()] == ["found"]
    (hint,) = plan.hints(plan.for_seat(f"b={line}", Config()))
    assert hint.startswith(f"`GEMINI_CLI_HOME={tmp_path}/b csp setup gemini`")


def test_opencodes_password_and_database_are_those_of_its_command(tmp_path):
    (tmp_path / "[b]#/opencode").mkdir(parents=True)
    database = sqlite3.connect(tmp_path / "[b]#/opencode/opencode.db")
    database.executescript("""
        CREATE TABLE message AS
            SELECT 'm' id, 's' session_id, 5 time_created, '{"role":"user"}' data;
        CREATE TABLE part AS SELECT 'p' id, 'm' message_id, '{"type":"text","text":"hi"}' data;
    """)
    database.close()
    cli, _ = launch("XDG_DATA_HOME=~/[b]# OPENCODE_SERVER_PASSWORD=mine opencode", tmp_path)
    cli.session = "s"
    cli.arguments([])
    assert cli.environment["OPENCODE_SERVER_PASSWORD"] == "mine"
    assert [event.text for event in cli.read_turns(cli.transcript, 0)] == ["hi"]


def test_aider_keeps_the_log_that_its_command_names(tmp_path):
    cli, command = launch("AIDER_LLM_HISTORY_FILE=~/log aider", tmp_path)
    assert cli.transcript == str(tmp_path / "log")
    assert [word for word in command if "history" in word] == [f"--llm-history-file={tmp_path}/log"]


@pytest.mark.parametrize("line", ["aider", "aider --gitignore", "AIDER_GITIGNORE=true aider"])
def test_aider_leaves_gitignore_alone_unless_the_user_wants_otherwise(line, tmp_path):
    assert ("--no-gitignore" in launch(line, tmp_path)[1]) == (line == "aider")


def test_a_missing_program_behind_a_variable_is_named():
    with pytest.raises(CspError, match="needs the program 'absent'"):
        plan.for_seat("a=A=b absent", Config())


@pytest.mark.parametrize(
    ("line", "rest", "variables"),
    [
        ("env -i B=2 cli", "cli", {"B": "2"}),
        ("env --unset=A -- cli", "cli", {}),
        ("env -S cli", "env -S cli", {"A": "1"}),
        ("env B=2", "env B=2", {"A": "1"}),
    ],
)
def test_a_leading_env_is_carried_out_only_if_all_of_it_is_understood(line, rest, variables):
    assert invocation.without_env(line.split(), {"A": "1"}) == (rest.split(), variables)


def test_a_runner_without_a_program_runs_no_cli():
    assert invocation.find(["nice", "-n", "5"], ["claude"], os.environ) is None


@pytest.mark.parametrize(("session", "rest"), [(None, ["--continue"]), ("s", ["--resume", "s"])])
def test_a_wrapper_of_another_name_is_resumed_like_its_cli(session, rest):
    command = command_line.for_resume(profiles.load("claude"), ["my-cli", "--continue"], session)
    assert command == ["my-cli", *rest]


@pytest.mark.parametrize(
    ("line", "keeps_it"),
    [("claude", False), ("claude --resume=abc", True), ("opencode --continue", False)],
)
def test_a_resumed_conversation_keeps_its_old_briefing_unless_the_cli_rereads_it(
    tmp_path, line, keeps_it
):
    seat = plan.for_seat(f"seat={line}", Config())
    cli = adapter.adapter_class(seat.profile)(adapter.LaunchContext([], "", "Brief.", tmp_path))
    assert command_line.keeps_old_briefing(seat.profile, cli, seat.command) is keeps_it
