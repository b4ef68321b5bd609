"""The orchestrator's commands and heartbeats."""

import pytest

from csp.gateway.room.messages import deliveries
from csp.gateway.room.prompts import briefings
from csp.gateway.room.runs import heartbeats
from csp.parsing.run_controls import parse_start
from csp.protocol.errors import Refused
from csp.protocol.sidecar import HeartbeatAck
from csp.storage import files, locations
from tests.support.room import PureRoom


@pytest.fixture
def room():
    room = PureRoom("ann", "bob")
    room.add("boss", role="orchestrator")
    return room


def says(room, name, text):
    room.send("Go on.", to=[name])
    room.turn(name, text)


def beat(room, times=1):
    """Let heartbeats pass, and the sidecar answer each."""
    for _ in range(times):
        heartbeat = deliveries.mail(room.room, room.seat("boss")).heartbeat
        room.do(heartbeats.acknowledge, room.seat("boss"), HeartbeatAck(number=heartbeat.number))
        room.wait(30)
    return heartbeat


@pytest.mark.parametrize(
    ("line", "topic", "options"),
    [
        ('debate "Tabs, or --spaces?" --rounds 2', "Tabs, or --spaces?", {"rounds": "2"}),
        (
            "debate --agents a,b what's 'best' here? --Rounds=2",
            "what's 'best' here?",
            {"agents": "a,b", "rounds": "2"},
        ),
        ("debate “A or B” --sides 'pro A, pro B'", "A or B", {"sides": "pro A, pro B"}),
        ('debate "a" or "b"\n  and more --sides="x y"', '"a" or "b"\n  and more', {"sides": "x y"}),
        ('debate "A — or B" —rounds 2', "A — or B", {"rounds": "2"}),
        ('debate "A" — or B', '"A" — or B', {}),
        ('freeform ""', "", {}),
    ],
)
def test_a_line_that_starts_a_run(line, topic, options):
    wanted = parse_start(line)
    assert (wanted.topic, wanted.options) == (topic, options)


def test_an_orchestrator_starts_asks_about_skips_and_ends_a_run(room):
    says(room, "boss", 'Let us see.\n@mode.set debate "Tabs?" --rounds 2')
    assert (room.run.topic, room.holders, room.awake()) == ("Tabs?", ["ann", "bob"], ["ann", "bob"])
    says(room, "boss", "@mode.status")
    told = room.turn("boss", "@turn.next bob")
    assert "debate · opening · round 1 of 2 · sealed" in told
    assert room.holders == ["ann"]
    says(room, "boss", '@mode.set freeform ""')
    assert (room.run.status, room.awake()) == ("cancelled", [])


def test_an_orchestrator_writes_the_synthesis_in_which_no_command_counts(room):
    room.start("debate", rounds="1")
    heard = room.play(lambda seat, _: '@mode.set debate "again"')
    assert [seat for seat, _ in heard] == ["ann", "bob", "boss"]
    assert (room.run.status, len(room.state.runs.record_seqs)) == ("complete", 1)


@pytest.mark.parametrize(
    ("line", "correction"),
    [
        ('@mode.set debat "x"', "Did you mean debate?"),
        ('@mode.set debate "x" --rounds 0', "a whole number from 1 to 20"),
        ("@mode.set", 'Write it as: @mode.set MODE "topic"'),
        ("@turn.nxt", "Did you mean @turn.next?"),
        ("@turn.next", "No run is in progress"),
        ("@send.bop hello", "`@send.bop` reached nobody"),
    ],
)
def test_a_wrong_command_changes_nothing_and_is_corrected_twice_at_most(room, line, correction):
    says(room, "boss", line)
    heard = room.play(lambda *_: line)
    assert [(seat, correction in prompt) for seat, prompt in heard] == [("boss", True)] * 2
    assert not room.state.runs.record_seqs
    assert any("corrected twice" in notice for notice in room.notices())


def test_an_ordinary_agent_sets_no_mode_and_nobody_but_an_owner_brings_a_file(room):
    says(room, "ann", '@mode.set debate "x"')
    assert (room.state.runs.record_seqs, room.awake()) == ({}, [])
    assert "Only the human and the orchestrator" in room.notices()[0]
    with pytest.raises(Refused, match="Only an owner"):
        room.start("m", by="boss", source="steps: [run: ls]")


def test_heartbeats_cost_no_turn_until_the_run_stalls(room):
    room.send("Earlier words.", to=["human"])
    room.start("debate")
    room.report("ann", "busy")
    room.report("bob", "busy")
    heartbeat = beat(room, 10)
    assert (heartbeat.mode.name, heartbeat.mode.round, heartbeat.elapsed) == ("debate", 1, 270)
    assert [holder.seat for holder in heartbeat.mode.holders] == ["ann", "bob"]
    assert heartbeat.recent[-1].content == "Earlier words."
    assert "boss" not in room.awake()

    room.wait(1)
    room.report("bob", "idle")
    beat(room, 3)  # the warning falls just after a heartbeat, and is not left for the next
    assert "stalled on bob" in room.turn("boss", "@turn.next")
    assert (room.holders, room.awake()) == (["ann"], ["ann"])


def test_a_late_answer_to_a_stall_skips_nobody_else(room):
    room.start("m", source="steps: [{ask: agents, prompt: Speak.}]")
    beat(room, 3)
    room.claim("boss")
    room.progress("boss", "submitted")
    room.turn("ann", "At last.")
    room.reply("boss", "@turn.next")
    assert room.holders == ["bob"]


def test_after_two_unanswered_heartbeats_the_run_goes_on_without_it(room):
    room.start("debate", rounds="1")
    room.wait(59)
    assert room.notices() == []
    room.wait(2)
    assert "boss missed two heartbeats" in room.notices()[0]
    assert [seat for seat, _ in room.play(lambda *_: "Words.")] == ["ann", "bob", "ann"]
    assert room.run.status == "complete"


def test_the_orchestrators_prompt_is_a_file_that_the_user_can_replace(room):
    assert "@mode.set MODE" in briefings.full(room.room, room.seat("boss"))[0].text
    assert "@mode.set" not in briefings.full(room.room, room.seat("ann"))[0].text
    files.write_private(locations.config_folder() / "orchestrator.md", "Be strict.")
    briefing = briefings.full(room.room, room.seat("boss"))[0].text
    assert "Be strict.\nThe modes:\nbrainstorm: " in briefing


def test_a_command_from_its_own_pane_that_is_handed_in_twice_counts_once(room):
    room.start("m", source="steps: [{ask: agents, prompt: Speak.}]")
    for _ in range(2):
        room.reply("boss", "Private words.\n@turn.next", private=True, key="same")
    assert (room.holders, room.log()) == (["bob"], [("boss", "@turn.next")])


def test_an_orchestrator_that_was_only_slow_still_judges(room):
    room.start("debate", rounds="1")
    room.report("ann", "busy")
    beat(room, 3)
    room.claim("boss")
    room.progress("boss", "submitted")
    beat(room, 2)
    assert any("missed two heartbeats" in notice for notice in room.notices())
    room.reply("boss", "NOOP")
    assert [seat for seat, _ in room.play(lambda *_: "Words.")] == ["ann", "boss"]
