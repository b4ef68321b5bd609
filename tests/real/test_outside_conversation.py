"""The commands of docs/recipes/bring-in-a-conversation.md. The page itself runs Claude Code's."""

import re
from pathlib import Path

import pytest

from tests.rig.dialogue import Reply
from tests.support.sandbox import Pane

RECIPE = (Path(__file__).parents[2] / "docs/recipes/bring-in-a-conversation.md").read_text()
EARLIER = "prices are whole cents"


def begin_with_codex(rig):
    """Use its full screen, because `--last` skips what `codex exec` began."""
    new_session = ("new-session", "-d", "-P", "-F", "#{pane_id}", "-x", "100", "-y", "40")
    rig.tmux(*new_session, "cat")  # keeps the tmux server running
    outside = Pane(rig, rig.tmux(*new_session, "codex", EARLIER).strip())
    outside.see("exact")
    rig.tmux("kill-pane", "-t", outside.id)


def begin_with_opencode(rig):
    rig.run("opencode", "run", EARLIER)


BEGIN = {"codex": begin_with_codex, "opencode": begin_with_opencode}


@pytest.mark.parametrize("cli", BEGIN)
def test_a_conversation_that_began_outside_reaches_the_model_with_the_briefing(rig, cli):
    rig.script = lambda turn: Reply("**exact**")
    BEGIN[cli](rig)
    latest = re.search(rf"\| `({cli} .*?)` \|", RECIPE)[1]
    rig.up(f"{cli}={latest}")
    assert rig.ask("hello") == {cli: "**exact**"}
    assert EARLIER in rig.model.last_request
    assert "NOOP" in rig.model.last_request
