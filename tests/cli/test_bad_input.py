"""Bytes that are no text, and input that never ends, get one clear line."""

import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from csp.cli import parsing
from csp.cli.main import main
from csp.cli.support import values
from csp.legacy import import_command
from tests.support.sandbox import PATIENCE

NO_TEXT = os.fsdecode(b"\xff\xfe")


class Endless(io.RawIOBase):
    def __init__(self, unit):
        self._unit = unit

    def readable(self):
        return True

    def readinto(self, buffer):
        buffer[:] = (self._unit * len(buffer))[: len(buffer)]
        return len(buffer)


@pytest.mark.parametrize(
    "command",
    [
        "triggers test X",
        "index --summarise X",
        "send X",
        "log --grep X",
        "run debate --set a=X",
        "--room X status",
    ],
)
def test_an_argument_that_is_not_utf8_is_named(command, capsys):
    with pytest.raises(SystemExit, match="1"):
        main(command.replace("X", NO_TEXT).split())
    assert "xff\\xfe' is not UTF-8 text" in capsys.readouterr().err


def test_utf8_is_taken_in_an_ascii_locale_too():
    word = "café".encode().decode("ascii", "surrogateescape")
    assert values.text_of(parsing.parse(["send", word]).text) == "café"


def test_a_path_and_a_wrapped_command_may_have_any_bytes():
    assert parsing.parse(["import", NO_TEXT]).files == [Path(NO_TEXT)]
    assert parsing.parse(["wrap", "--", "cat", NO_TEXT]).command[-1] == NO_TEXT


@pytest.mark.parametrize("command", ["join -", "join --over-ssh plan", "send -", "keys set KEY"])
@pytest.mark.parametrize(("unit", "cause"), [(b"x", "over the limit"), (b"\xe9\n", "UTF-8|limit")])
def test_stdin_is_read_within_a_limit_and_as_utf8(command, unit, cause, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(Endless(unit))))
    assert main(command.split()) == 1
    assert re.search(cause, capsys.readouterr().err)


def test_an_import_stops_at_a_line_without_end(capsys):
    assert main(["import", "/dev/zero"]) == 1
    assert "a line is over 16 MiB" in capsys.readouterr().err


@pytest.mark.parametrize("line", ["y", ""])
def test_an_import_stops_at_lines_without_end(line, capsys):
    with subprocess.Popen(["yes", line], stdout=subprocess.PIPE) as lines:
        assert main(["import", f"/dev/fd/{lines.stdout.fileno()}"]) == 1
    assert "10,000 lines in a row have no message" in capsys.readouterr().err


def test_a_history_in_a_pipe_is_read_from_its_first_line():
    record = {"timestamp": "2025-01-01T00:00:00Z", "from": "Human", "content": "First"}
    with subprocess.Popen(["echo", json.dumps(record)], stdout=subprocess.PIPE) as lines:
        [(_, message)] = import_command.read_history(Path(f"/dev/fd/{lines.stdout.fileno()}"))
    assert message["content"] == "First"


def test_the_mcp_server_stops_at_a_request_without_end():
    with open("/dev/zero", "rb") as zeros:
        command = [sys.executable, "-m", "csp", "mcp"]
        ended = subprocess.run(
            command, stdin=zeros, capture_output=True, text=True, timeout=PATIENCE, check=False
        )
    assert (ended.returncode, ended.stderr) == (1, "csp: A request on stdin is over 32 MiB.\n")
