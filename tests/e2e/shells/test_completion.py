"""Tab, pressed in each real shell."""

import shutil
from unittest import mock

import pytest

pytestmark = pytest.mark.needs_more

SHELLS = {
    "bash": ("--norc", 'eval "$(csp completion bash)"'),
    "zsh": ("--no-rcs", 'autoload compinit; compinit -u; eval "$(csp completion zsh)"'),
    "fish": ("--no-config", "csp completion fish | source"),
}
COMPLETIONS = {
    "csp expl": "csp explain",
    "csp run cons": "csp run consensus",
    "csp send --urg": "csp send --urgent",
    "csp send --to x,an": "csp send --to x,annette",
    "csp send --room other --to b": "csp send --room other --to bernard",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_modes_flags_and_seats(sandbox, shell):
    flag, setup = SHELLS[shell]
    sandbox.env["PATH"] += ":/usr/bin:/bin"  # the shells' own scripts need the usual tools
    sandbox.gateway()
    sandbox.call("seat.add", name="annette", profile="generic")
    with mock.patch.dict(sandbox.env, CSP_ROOM="other"):
        sandbox.gateway()
        sandbox.call("seat.add", name="bernard", profile="generic")
    sandbox.tmux("new-session", "-d", "-x", "120", shutil.which(shell), flag)

    def screen():
        return sandbox.tmux("capture-pane", "-p")

    sandbox.tmux("send-keys", f"{setup}; echo is''ready", "Enter")
    sandbox.until(lambda: "isready" in screen())
    for typed, completed in COMPLETIONS.items():
        sandbox.tmux("send-keys", "C-u", typed, "Tab")
        sandbox.until(
            lambda completed=completed: f"{completed} " in screen().rstrip() + " ", completed
        )
