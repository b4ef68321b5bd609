"""What a seat is told again once its CLI has lost its earlier prompts."""

from pathlib import Path

import pytest

from csp.gateway.room.messages import deliveries
from csp.gateway.room.prompts import briefings
from csp.protocol.sidecar import Claim, DeliveryProgress
from tests.support.room import PureRoom

ROSTER = ["human", "ann"]


@pytest.fixture
def room():
    """Its seat was briefed at launch."""
    Path("CSP.md").write_text("Use tabs.")
    room = PureRoom("ann")
    room.do(
        briefings.record_standing, room.seat("ann"), briefings.full(room.room, room.seat("ann"))
    )
    return room


def prompt(room, roster, text="go", rereads=False):
    room.send(text, to=["ann"])
    claimed = room.do(
        deliveries.claim, room.seat("ann"), Claim(roster=roster, rereads=rereads)
    ).prompt
    taken = DeliveryProgress(messages=claimed.messages, state="submitted")
    room.do(deliveries.progress, room.seat("ann"), taken)
    return claimed


def test_a_briefing_from_the_launch_is_not_repeated(room):
    assert prompt(room, None).text == "[from human] go"


def test_an_edit_a_memory_and_a_newcomer_are_told_again_and_then_no_more(room):
    Path("CSP.md").write_text("Use spaces.")
    room.room.files.memory.remember("staging is on port 6543", "human", "chat")
    room.add("bob")
    news = ["Use spaces.", "no longer apply", "6543", "Now in the chat: human, ann, bob."]
    present = [*ROSTER, "bob"]
    for roster, is_told in ((ROSTER, True), (present, False), (None, True), (present, False)):
        text = prompt(room, roster, "which port is staging on?").text
        assert [each in text for each in news] == [is_told] * len(news)
        assert "You are" not in text
        room.restart()


def test_each_prompt_comes_with_all_changes_since_the_launch_for_a_compaction_in_its_turn(room):
    assert prompt(room, ROSTER).amendments == ""
    Path("CSP.md").write_text("Use spaces.")
    prompt(room, ROSTER)
    room.add("bob")
    amendments = prompt(room, ROSTER).amendments
    assert all(
        each in amendments for each in ("no longer apply", "Use spaces.", "with: human, bob.")
    )


def test_a_cli_that_rereads_its_briefing_gets_each_change_there(room):
    Path("CSP.md").write_text("Use spaces.")
    for roster in (ROSTER, None):
        given = prompt(room, roster, rereads=True)
        assert given.text == "[from human] go"
        assert "Use spaces." in given.briefing
        assert "Use tabs." not in given.briefing
    Path("CSP.md").unlink()
    for roster in (ROSTER, None):
        given = prompt(room, roster, rereads=True)
        assert given.text == "[from human] go"
        assert "You are" in given.briefing
        assert "Use spaces." not in given.briefing
