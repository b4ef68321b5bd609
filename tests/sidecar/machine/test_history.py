"""A CLI that the human may have taken back to an earlier turn is briefed again."""

import pytest

from csp.protocol.sidecar import Claim
from csp.sidecar.events import Event
from tests.support.seat import RULE, TEXT, Bench, box, screen

GLYPHS = {"claude": "❯", "codex": "›"}
VIEWS = [
    ("claude", "  Rewind"),
    ("claude", "  ❯ 1. Restore conversation"),
    ("claude", "  Resume session"),
    ("claude", "❯ describe a task for a new session"),
    ("codex", "  Browsing transcript · ↑↓/jk scroll · ↵ rewind · esc back"),
    ("codex", " Resume a previous session"),
]


def claim_after(cli, view):
    bench = Bench(cli)
    for shown in (view, screen(RULE, GLYPHS[cli], RULE, y=1)):
        bench.show(shown, "idle")
    bench.mail()
    bench.wait(10)
    return bench.of(Claim)[-1]


@pytest.mark.parametrize(("cli", "row"), VIEWS)
def test_the_prompt_after_a_view_of_its_history_has_the_whole_briefing(cli, row):
    assert claim_after(cli, screen("history", row)) == Claim(roster=None, outdated=True)


@pytest.mark.parametrize(("cli", "row"), VIEWS)
def test_the_words_of_a_history_view_above_the_input_box_are_only_a_quote(cli, row):
    view = screen(row, RULE, GLYPHS[cli], RULE, y=2)
    assert claim_after(cli, view) == Claim(roster=["human"], outdated=False)


@pytest.mark.parametrize("has_forgotten", [True, False])
def test_the_whole_briefing_then_follows_each_compaction(idle, has_forgotten):
    idle.show(screen("history", " Resume a previous session"))
    idle.show(box())
    idle.mail()
    idle.offer()
    idle.show(box(TEXT))
    idle.show(box(), "working")
    idle.hook("UserPromptSubmit", TEXT)
    if has_forgotten:
        idle.seat.on_event(Event("forgot"), idle.time)
    idle.hook("Stop", "ok")
    idle.show(box(), "idle")
    idle.mail(version=2)
    idle.wait(10)
    assert [claim.outdated for claim in idle.of(Claim)] == [True, has_forgotten]


def test_the_prompt_after_the_human_has_typed_resume_has_the_whole_briefing(idle):
    idle.press(b"/resume\r")
    idle.show(box())
    idle.mail()
    idle.wait(10)
    assert idle.of(Claim) == [Claim(roster=None, outdated=True)]
