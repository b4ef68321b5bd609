"""Follow each page of the manual as a new user, and compare what it shows with the real output."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.docs.manual import PAGES, ROOT, shell_lines
from tools.docs import examples, pages


@pytest.mark.room
@pytest.mark.needs_more
@pytest.mark.parametrize("name", [name for name in PAGES if pages.runs_commands(PAGES[name])])
def test_the_commands_succeed_with_the_output_that_is_shown(name):
    hint = f"Run: .venv-dev/bin/python -m tools.docs.examples {name}"
    assert examples.refreshed(PAGES[name]) == PAGES[name], hint


def test_the_link_puts_csp_on_the_path(tmp_path):
    starts = ("mkdir -p ~/.local/bin", "ln -s", "export PATH=")
    lines = [line for line in shell_lines(PAGES["docs/install.md"]) if line.startswith(starts)]
    script = "\n".join([*lines, 'readlink "$(command -v csp)"'])
    empty_home = {"HOME": str(tmp_path), "PATH": os.defpath}
    linked = subprocess.check_output(["bash", "-ec", script], cwd=ROOT, env=empty_home, text=True)
    assert Path(linked.strip()).samefile(ROOT / "bin/csp")
