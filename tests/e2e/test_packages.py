"""The examples of docs/extending/adapters-and-backends.md, installed as another package's."""

import re
import tomllib
from pathlib import Path

import pytest

MANUAL = (Path(__file__).parents[2] / "docs/extending/adapters-and-backends.md").read_text()


@pytest.fixture
def package(sandbox):
    for file, code in re.findall(r"```python\n# (\S+)\n(.*?)```", MANUAL, re.DOTALL):
        sandbox.write(f"site/{file}", code)
    pyproject = tomllib.loads("".join(re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)))
    entry_points = ""
    for group, targets in pyproject["project"]["entry-points"].items():
        entry_points += f"[{group}]\n"
        entry_points += "".join(f"{name} = {target}\n" for name, target in targets.items())
    sandbox.write("site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    sandbox.write("site/mine-1.dist-info/entry_points.txt", entry_points)
    sandbox.env |= {"PYTHONPATH": str(sandbox.root / "site")}


def test_a_packages_adapter_changes_the_command_line(sandbox, package):
    sandbox.install("mycli", "/bin/echo")
    sandbox.write("csp/profiles/mycli.yaml", "adapter: mycli")
    assert "hello --no-banner" in sandbox.csp("wrap", "--", "mycli", "hello").stdout


def test_a_packages_backend_gets_a_seat_and_answers(sandbox, package):
    sandbox.write("csp/profiles/loud.yaml", "backend: shout")
    sandbox.up("loud")
    assert "GOOD MORNING" in sandbox.ask("good morning", to="loud")["loud"]
