"""Run the commands of the manual's `sh` blocks as they stand there, with scripted agents."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.docs.manual import PAGES, ROOT, shell_lines
from tests.support.model import serving
from tests.support.sandbox import script_command
from tests.support.scripted_tui import PROFILE

pytestmark = pytest.mark.room

NOT_RUN = {  # by how they begin
    "a script of the repository, which CI or a maintainer runs": (
        *("bin/test", "bin/bench", ".ci/run", ".venv-dev/", "CSP_TEST_SEEDS=", "PYTHONPATH="),
    ),
    "test_the_link_puts_csp_on_the_path runs it": ("mkdir -p ~/.local/bin", "export PATH="),
    "it needs a package index": ("csp install",),
    "it needs another machine or an account": (
        "ssh ",
        "tailscale",
        "csp add --ssh",
        "csp telegram",
    ),
    "tests/legacy runs it, with 0.1's files": (
        "bin/start-llm",
        "python3 bin/csp_",
        "bin/csp import",
    ),
    "its server comes from npm; tests/e2e/test_mcp.py runs the command with another": (
        "csp tools call",
    ),
}
RUN = {
    page: [line for line in shell_lines(text) if not line.startswith(sum(NOT_RUN.values(), ()))]
    for page, text in PAGES.items()
}
CHANGE_THE_SEATS = {"docs/guides/api-seats.md": 1, "docs/guides/chat.md": 2}  # so they go last
SETTINGS = """
[search]
model = ""
[seats.claude]
command = "coder"
[seats.codex]
command = "coder"
"""
GIVEN = {  # what the page's prose has the reader do, before the line that begins so
    "csp access coder full": "csp add coder=api:ollama/llama3; mkdir ~/notes ~/cache",
    "csp goal diff": "csp goal start g1 --wait",
    "git diff |": "echo 1 >> a.py",
    "mac=": "body=hi secret=$(cat ~/tty) url=$(csp status --json | jq -r .url)",
}


@pytest.fixture
def reader(sandbox):
    with serving(sandbox.root / "turns.jsonl") as model:
        for name in ("git", "curl", "jq", "openssl", "tee", "cut", "mkdir"):
            (sandbox.bin / name).symlink_to(shutil.which(name))
        sandbox.install("coder", script_command("scripted_coder.py"))
        sandbox.install("pytest", "sh -c 'test -f work.txt'")
        sandbox.write("csp/profiles/coder.yaml", PROFILE)
        sandbox.write("home/.gitconfig", "[user]\nname = A user\nemail = user@example.invalid\n")
        sandbox.write("home/.curlrc", "fail-with-body")
        sandbox.write("work/a.py", "")
        sandbox.run("sh", "-c", "git init -q && git add . && git commit -qm Begin")
        sandbox.env |= {"ANTHROPIC_BASE_URL": model.url, "OLLAMA_BASE_URL": model.url}
        yield sandbox


def test_the_commands_succeed(reader):
    """In one room, since opening one takes longer than most pages."""
    [trigger] = re.findall(
        r"(?s)```toml\n(\[triggers.deploy.*?)```", PAGES["docs/guides/triggers.md"]
    )
    reader.configure(f'{SETTINGS}{trigger}signature = "github"')
    mode = re.findall(r"(?s)```yaml\n(.*?)```", PAGES["docs/guides/modes.md"])[0]
    reader.write("work/second-opinion.yaml", mode)
    reader.run("sh", "-c", "git add . && git commit -qm 'Add a mode'")
    for page in sorted(RUN, key=lambda page: CHANGE_THE_SEATS.get(page, 0)):
        run(reader, RUN[page])


def run(reader, lines):
    script = []
    for line in lines:
        script += [given for start, given in GIVEN.items() if line.startswith(start)]
        script.append(line.replace("bin/csp", "csp").replace("/dev/tty", "~/tty"))
    # Nobody is there to type a key, or to leave the room's screen again.
    wrapper = 'csp() { case "$1 ${2:-}" in up*) set -- "$@" --detach;; esac; command csp "$@"; }'
    typed = (re.sub(r"^csp keys set", "echo dummy-key-1 | csp keys set", line) for line in script)
    reader.run("bash", "-euxo", "pipefail", "-c", "\n".join([wrapper, *typed]))


def test_the_link_puts_csp_on_the_path(tmp_path):
    script = "\n".join([*shell_lines(PAGES["docs/install.md"]), 'readlink "$(command -v csp)"'])
    empty_home = {"HOME": str(tmp_path), "PATH": os.defpath}
    linked = subprocess.check_output(["bash", "-ec", script], cwd=ROOT, env=empty_home, text=True)
    assert Path(linked.strip()).samefile(ROOT / "bin/csp")


def test_each_excuse_is_still_needed():
    lines = [line for text in PAGES.values() for line in shell_lines(text)]
    for start in (*sum(NOT_RUN.values(), ()), *GIVEN):
        assert any(line.startswith(start) for line in lines), start
