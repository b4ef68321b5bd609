"""What can be checked in the manual and the help without running anything."""

import os
import re

import pytest

from csp import legacy
from csp.cli import command_table, help_layout, parsing
from tests.docs.manual import PAGES, ROOT, anchors, calls_of_csp, shell_lines
from tools.docs import references

legacy.attach()


def test_the_references_are_current():
    stale = [path.name for path, text in references.pages().items() if path.read_text() != text]
    assert not stale, "Run: .venv-dev/bin/python -m tools.docs.references"


@pytest.mark.parametrize("name", command_table.SUMMARIES)
def test_a_command_explains_each_argument_and_has_examples_that_parse(name):
    parser = parsing.CommandParser(name)
    assert all(action.help for action in references.arguments_of(parser))
    examples = parser.format_help().partition("examples:\n")[2].split("\n\n")[0].splitlines()
    calls = [words for line in examples for words in calls_of_csp(line)]
    assert name in [parsing.parse(words).name_of_command for words in calls]


def test_the_help_fits_one_screen_and_any_width():
    lines = help_layout.overview(79).splitlines()
    assert (len(lines) < 24, max(map(len, lines)) < 80) == (True, True)
    assert set(command_table.SUMMARIES) < set(" ".join(lines).split())
    for text in (help_layout.overview(39), help_layout.every_command(39)):
        assert max(map(len, text.splitlines())) <= 39


def test_every_command_and_flag_that_the_manual_names_exists():
    flags = {
        name: {
            flag
            for action in parsing.CommandParser(name)._actions
            for flag in action.option_strings
        }
        for name in command_table.SUMMARIES | command_table.INTERNAL
    }
    for page, text in PAGES.items():
        for words in (words for line in shell_lines(text) for words in calls_of_csp(line)):
            assert words[0].startswith("--") or parsing.parse(words)
        for name, rest in re.findall(r"`csp ([a-z]+)([^`]*)`", text):
            named = re.findall(r" (--[a-z-]+)", re.sub(r" -- .*|'.*'", "", rest))
            # A mode's parameters are flags of `csp run`.
            assert name in ("help", "run") or {*named} <= flags[name], (page, name)


def test_every_link_leads_somewhere_and_the_readme_to_every_page():
    linked = set()
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            path = os.path.normpath(os.path.join(os.path.dirname(page), target)) if target else page
            assert (ROOT / path).exists(), (page, target)
            assert not anchor or anchor in anchors(PAGES[path]), (page, target, anchor)
            linked |= {path} if page == "README.md" else set()
    assert PAGES.keys() - linked == {"README.md"}
