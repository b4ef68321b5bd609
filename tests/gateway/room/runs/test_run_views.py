"""What a reader is told of runs, besides their answers."""

from csp.gateway.room import timeline
from csp.gateway.room.runs import run_views
from csp.protocol.model import PageRequest
from tests.support.room import PureRoom


def items_of(room):
    return timeline.page(room.room, room.seat("human"), PageRequest()).items


def test_each_ballot_names_the_proposal_that_its_letter_stood_for():
    room = PureRoom("ann", "bob", "cy")
    room.start("consensus")
    heard = room.play(lambda seat, prompt: "VOTE: A" if "VOTE" in prompt else f"idea of {seat}.")
    meant = [
        (seat, prompt.rpartition("Proposal A")[2].partition("idea of ")[2].partition(".")[0])
        for seat, prompt in heard
        if "VOTE: <letter>" in prompt.rpartition("New for you")[2]
    ]
    shown = [(item.message.sender, item.voted_for) for item in items_of(room) if item.voted_for]
    assert len(meant) >= 3
    assert sorted(shown) == sorted(meant)


def test_runs_are_listed_newest_first_with_how_they_ended():
    room = PureRoom("ann")
    source = "steps: [{ask: agents, prompt: go}]"
    room.start("m", topic="first", source=source)
    room.play(lambda *_: "done")
    room.start("m", topic="second", source=source)
    listed = run_views.latest(room.room, limit=2)
    assert [(run.topic, run.status) for run in listed.runs] == [
        ("second", "running"),
        ("first", "complete"),
    ]
    assert (listed.more, run_views.latest(room.room, limit=1).more) == (False, True)


def test_a_step_after_the_last_round_is_in_no_round():
    room = PureRoom("ann", "bob")
    room.start("debate", rounds="2")
    room.play(lambda *_: "A point.")
    labels = ["opening", "rebuttal, round 2", "synthesis"]
    assert list(dict.fromkeys(turn.label for turn in room.run.turns)) == labels
