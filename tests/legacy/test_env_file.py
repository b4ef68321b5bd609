import subprocess

import pytest

from csp.legacy import env_file, variables
from csp.protocol.errors import CspError

AS_IN_A_SHELL = r"""
# a comment
CSP_PORT=9001 # and another
export CSP_GATEWAY_URL="http://localhost:$CSP_PORT"
  A='single $CSP_PORT "quoted" # kept'
B="double \"quoted\" \$5 \n ${CSP_PORT}x ${UNSET:-a default}"
C=joined"to "'this'\ too#kept
D=~/bin/café
EMPTY=
BLANK= # nothing
"""


def test_assignments_mean_what_they_do_to_a_shell(monkeypatch):
    monkeypatch.setenv("HOME", "/home/someone")
    found, skipped = env_file.parse(AS_IN_A_SHELL, {})
    script = AS_IN_A_SHELL + "printf '%s\\0' " + " ".join(f'"${name}"' for name in found)
    by_bash = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True)
    assert list(found.values()) == by_bash.stdout.split("\0")[:-1]
    assert (len(found), skipped) == (8, [])


@pytest.mark.parametrize(
    "line",
    ["A=$(touch ran)", 'A="`touch ran`"', "A=1; touch ran", "touch ran", 'A="open', "A=${B%x}"],
)
def test_what_needs_a_shell_is_skipped(line):
    assert env_file.parse(f"B=1\n{line}\nC=2", {}) == ({"B": "1", "C": "2"}, [2])


def test_a_value_cannot_grow_without_bound():
    found, skipped = env_file.parse("A=xx\n" + "A=$A$A\n" * 100, {})
    assert (len(found["A"]), len(skipped)) == (2**15, 86)


def test_the_file_wins_in_any_usual_form_and_the_token_leaves_the_environment(
    tmp_path, monkeypatch, capsys
):
    environment = {"CSP_PORT": "1", "CSP_CONFIG_FILE": str(tmp_path / "csp.env")}
    monkeypatch.setattr("os.environ", variables.os.environ | environment)
    text = "csp_port = 9001\r\nCSP_AUTH_TOKEN=abc\r\nif true; then\r\n"
    (tmp_path / "csp.env").write_text(text, encoding="utf-8-sig", newline="")
    setup = variables.load()
    assert (setup.settings.port, setup.auth_token) == (9001, "abc")
    assert "CSP_AUTH_TOKEN" not in variables.os.environ
    assert "line 3 is skipped" in capsys.readouterr().err

    (tmp_path / "csp.env").write_text("CSP_PORT=http")
    with pytest.raises(CspError, match="CSP_PORT must be a port"):
        variables.load()


def test_a_switch_may_be_a_word_and_a_no_break_space_in_a_command_is_named(monkeypatch):
    monkeypatch.setenv("CSP_ORCHESTRATOR", "True")
    monkeypatch.setenv("CSP_ORCH_CMD", "cat 'a\u00a0b'")
    assert variables.load().orchestrator == "orchestrator"
    monkeypatch.setenv("CSP_ORCH_CMD", "cat a\u00a0b")
    with pytest.raises(CspError, match="CSP_ORCH_CMD: it has a no-break space"):
        variables.load()
