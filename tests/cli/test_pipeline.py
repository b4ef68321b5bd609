"""`csp run` waits for a slow command that is piped into it, and not for an idle pipe."""

import shlex
import subprocess
import sys

import pytest

READ = "import csp.cli.commands.run as run; print(run._topic_and_context(['topic']))"
PROBE = [sys.executable, "-c", READ]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.mark.parametrize(
    ("flags", "line"),
    [("-mc", "cat | {}"), ("-c", "cat | {}"), ("-c", "cat | ({}; true)"), ("-c", "{} < <(cat)")],
)
def test_a_command_that_has_printed_nothing_yet_is_waited_for(flags, line):
    if flags == "-c" and sys.platform != "linux":
        pytest.skip("only Linux shows who writes to a pipe")
    command = ["bash", flags, line.format(shlex.join(PROBE))]
    with subprocess.Popen(command, start_new_session=True, text=True, **PIPES) as shell:
        assert "Waiting for" in next(said for said in shell.stderr if said.startswith("csp:"))
        assert shell.communicate("the diff")[0] == "('topic', 'the diff')\n"


def test_a_pipe_that_the_caller_only_holds_open_is_not():
    with subprocess.Popen(PROBE, text=True, **PIPES) as probe:
        assert probe.stdout.readline() == "('topic', '')\n"
        assert "Nothing came on stdin" in probe.stderr.readline()
