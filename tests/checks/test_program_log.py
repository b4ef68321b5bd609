"""The wrappers log each start of a build tool, and do not change what a check runs."""

import os
import shutil
import subprocess

import pytest

from csp.checks import program_log


def write_program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def worktree(tmp_path):
    folder = tmp_path / "work trees/goal"
    folder.mkdir(parents=True)
    return folder


def run(worktree, check, names, first_on_the_path=()):
    """Return the check's output."""
    variables = {"PATH": os.pathsep.join([*map(str, first_on_the_path), os.environ["PATH"]])}
    program_log.start(worktree, names, variables)
    command = ["/bin/sh", "-c", check]
    return subprocess.check_output(command, cwd=worktree, env=variables, text=True, timeout=20)


def test_a_shim_that_looks_for_the_system_program_finds_it(worktree, tmp_path):
    """A shim of pyenv, asdf or mise runs the first program on PATH that is not itself."""
    shims = tmp_path / "shims"
    others = f"$(echo \"$PATH\" | sed 's#{shims}:##')"
    write_program(shims / "tool", f'exec "$(PATH={others} command -v tool)" "$@"')
    write_program(tmp_path / "bin/tool", 'echo "system $1"')
    assert run(worktree, "tool a", ["tool"], [shims, tmp_path / "bin"]) == "system a\n"


@pytest.mark.parametrize("folder", ["{worktree}/.venv/bin", ".venv/bin"])
def test_a_program_that_the_check_installs_comes_before_the_system_program(
    worktree, tmp_path, folder
):
    write_program(tmp_path / "bin/tool", "echo system")
    write_program(worktree / "package/tool", "echo installed")
    path = [folder.format(worktree=worktree), tmp_path / "bin"]
    check = "mkdir .venv && cp -R package .venv/bin && tool"
    assert run(worktree, check, ["tool"], path) == "installed\n"


def test_a_program_that_is_gone_since_the_last_run_is_not_found(worktree, tmp_path):
    write_program(tmp_path / "bin/tool", "true")
    run(worktree, "tool", ["tool"], [tmp_path / "bin"])
    assert run(worktree, "command -v tool || echo missing", ["tool"]) == "missing\n"


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_a_make_that_make_starts_is_logged(worktree):
    (worktree / "Makefile").write_text("outer:\n\t$(MAKE) inner\ninner:\n\ttrue\n")
    run(worktree, "make", ["make"])
    assert sorted(call.arguments for call in program_log.calls(worktree)) == [[], ["inner"]]
