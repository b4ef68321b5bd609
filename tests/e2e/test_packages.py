"""The adapter and the backend of docs/reference/profiles.md, installed as another package's."""

import re
from pathlib import Path

import pytest

MANUAL = (Path(__file__).parents[2] / "docs/reference/profiles.md").read_text()
ENTRY_POINT = re.compile(r'entry-points\."(.+)"\] (\w+) = "((\w+):\w+)"')


@pytest.fixture
def package(sandbox):
    entry_points = ""
    for code in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL):
        group, name, target, module = ENTRY_POINT.search(code).groups()
        sandbox.write(f"site/{module}.py", code)
        entry_points += f"[{group}]\n{name} = {target}\n"
    sandbox.write("site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    sandbox.write("site/mine-1.dist-info/entry_points.txt", entry_points)
    sandbox.env |= {"PYTHONPATH": str(sandbox.root / "site")}


def test_a_packages_adapter_changes_the_command_line(sandbox, package):
    sandbox.install("mycli", "/bin/echo")
    sandbox.write("csp/profiles/mycli.yaml", "adapter: mycli")
    assert "hello --no-banner" in sandbox.csp("wrap", "--", "mycli", "hello").stdout


def test_a_packages_backend_is_seated_and_answers(sandbox, package):
    sandbox.write("csp/profiles/loud.yaml", "backend: shout")
    sandbox.up("loud")
    assert "GOOD MORNING" in sandbox.ask("good morning", to="loud")["loud"]
