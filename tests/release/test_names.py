"""Every name that the manual of release 1.0 showed still exists.

`names.txt` is what `names_in` found in that release's references. Never remove a line from it.
"""

import inspect
from pathlib import Path

import pytest

from csp.modes import Scope, Stage, Step, catalog
from csp.modes.format import loader
from tests.release.names import names_in
from tools.docs import references

RELEASED = Path(__file__).with_name("names.txt").read_text().splitlines()


def test_every_command_flag_method_field_and_setting_still_exists():
    pages = {path.name: text for path, text in references.pages().items()}
    mode_schema = loader.json_schema(catalog.step_kinds())
    names = names_in(pages["cli.md"], pages["api.md"], pages["settings.md"], mode_schema)
    assert [name for name in RELEASED if name not in names] == []


@pytest.mark.parametrize(
    ("owner", "method", "parameters"),
    [
        (Step, "check", ["scope"]),
        (Step, "play", ["stage"]),
        (Stage, "render", ["template"]),
        (Stage, "seats", ["roles"]),
        (Stage, "ask", ["prompts", "sealed"]),
        (Stage, "run", ["arguments", "environment", "stdin"]),
        (Stage, "call_tool", ["name", "arguments"]),
        (Scope, "template", ["key", "source"]),
        (Scope, "roles", ["key", "names"]),
        (Scope, "problem", ["key", "text"]),
    ],
)
def test_a_step_of_a_package_can_still_call(owner, method, parameters):
    _self, *taken = inspect.signature(getattr(owner, method)).parameters
    assert taken[: len(parameters)] == parameters
