"""Confine the trial of a skill as a goal's setup is confined. An agent wrote its commands."""

import os
from dataclasses import replace
from pathlib import Path

from csp.checks import layout, rules, sandbox
from csp.git.runner import Git


def command_line(kind: sandbox.Kind, checkout: Git, worktree: Path, scratch: Path) -> list[str]:
    """Return the words that go before a command. `scratch` must outlast that command."""
    place = worktree.resolve()
    found = layout.survey(checkout, place.parent, os.environ, setup=":")
    if kind != "bubblewrap":  # a trial keeps the user's variables, so it needs these folders
        found = replace(found, build_folders={})
    wanted = rules.for_a_command(kind, found, place, os.environ, is_a_setup=True, scratch=scratch)
    return sandbox.command_line(kind, wanted, place)
