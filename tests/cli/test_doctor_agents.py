"""What `csp doctor` says about each installed agent. The programs here are shell scripts."""

import json
import shutil

import psutil
import pytest

from csp.cli.main import main
from csp.launcher import installed
from csp.sidecar import profiles
from csp.storage import files, locations
from csp.system import processes
from tests.support.sandbox import PATIENCE, until


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(name, script):
        files.write_private(tmp_path / "bin" / name, f"#!/bin/sh\n{script}\n", 0o700)

    install("sleep", f'exec {shutil.which("sleep")} "$@"')
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("HOME", str(tmp_path))
    return install


def test_it_lists_the_version_the_tested_version_and_the_route(install, capsys, tmp_path):
    tested = {name: profiles.load(name).tested_version for name in ("claude", "codex", "opencode")}
    install("claude", f"echo '{tested['claude']} (Claude Code)'")
    install("codex", "echo 'codex-cli 9.1.0-beta.2' >&2")
    install("opencode", r"printf 'usage\nerror: no flag\nbye' >&2; exit 3")
    install("cursor-agent", "echo v2026.01.02.")
    install("agy_acp_server.par", "exit 1")
    files.write_private(locations.config_folder() / "profiles/opencode.yaml", "keyless: false")

    main(["doctor", "--json"])
    report = json.loads(capsys.readouterr().out)
    keys = ("name", "version", "tested_version", "route", "problem")
    assert [tuple(agent[key] for key in keys) for agent in report["agents"]] == [
        ("antigravity", None, None, "acp", None),
        ("claude", tested["claude"], tested["claude"], "call", None),
        ("codex", "9.1.0-beta.2", tested["codex"], "keyboard", None),
        ("cursor", "2026.01.02", None, "acp", None),
        ("opencode", None, tested["opencode"], "keyboard", "exited with status 3: error: no flag"),
    ]
    levels = {found["text"]: found["level"] for found in report["findings"]}
    same = f"{tested['claude']} (tested with {tested['claude']})"
    assert levels[f"claude {same} gets messages without keys: {tmp_path}/bin/claude"] == "ok"
    other = f"9.1.0-beta.2 (tested with {tested['codex']})"
    assert levels[f"codex {other} gets messages by keyboard: {tmp_path}/bin/codex"] == "note"
    assert any("`opencode --version` exited with status 3" in text for text in levels)


def test_it_warns_about_an_agent_without_permission_prompts_before_it_has_a_seat(install, capsys):
    install("pi", "echo 1.0  # pi-coding-agent")
    install("claude", "echo 1.0")
    main(["doctor"])
    (warning,) = (line for line in capsys.readouterr().out.splitlines() if "does not ask" in line)
    assert warning.split()[:2] == ["note", "pi"]


def test_all_are_asked_at_once(install):
    install("claude", "true > one; until [ -e two ]; do sleep 0.01; done; echo 1.0")
    install("codex", "true > two; until [ -e one ]; do sleep 0.01; done; echo 2.0")
    versions = installed.versions(installed.agents(), PATIENCE)
    assert [version.number for version in versions] == ["1.0", "2.0"]


def test_a_program_that_hangs_is_killed_with_its_children(install):
    def survivors():
        mine = (p for p in psutil.process_iter(["cmdline"]) if seconds in (p.info["cmdline"] or []))
        return list(filter(processes.is_running, mine))

    seconds = f"9{psutil.Process().pid}"
    install("claude", f"sleep {seconds} & wait")
    assert installed.versions(installed.agents(), 0.2) == [(None, "timed out after 0.2 s")]
    until(lambda: not survivors(), "the child to be killed")


def test_a_program_that_cannot_start_or_prints_no_version_is_reported(install, tmp_path):
    files.write_private(tmp_path / "bin/claude", "#!/no/such/interpreter\n", 0o700)
    install("codex", "read line; echo hello")
    assert [version.problem for version in installed.versions(installed.agents(), PATIENCE)] == [
        "cannot be started: No such file or directory",
        "printed no version",
    ]
