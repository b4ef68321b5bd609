"""A reply that a model writes in several parts, around its tool calls."""

import re

import pytest

from csp.gateway.room.runs import run_control
from csp.protocol.runs import StartRun
from csp.protocol.sidecar import EndTurn
from csp.sidecar.events import join_reply_parts
from tests.support.room import PureRoom
from tests.support.seat import TEXT, Bench, box
from tests.support.voting import proposals_on

DECIDE = """
steps: [{id: a, ask: agents, prompt: Go, decide: [approve, revise]}]
result: '{{ a.decision }}'
"""
APPROVAL = "MUST FIX: none\nDECISION: approve"
DIFF = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-one\n+two\n"


def reviewing_room():
    room = PureRoom("ann")
    room.do(run_control.start, room.seat("human"), StartRun(mode="code-review", context=DIFF))
    return room


def answer(room, *parts, seat="ann"):
    """Return the prompt that the seat answers with these parts."""
    prompt, reply = room.claim(seat), join_reply_parts(parts)
    room.progress(seat, "submitted")
    room.reply(seat, reply.text, last_lines=reply.last_lines)
    return prompt.text


@pytest.mark.parametrize("first", ["Looks good to me. Let me run the tests.", APPROVAL])
def test_an_approval_from_before_a_tool_call_is_asked_for_again(first):
    room = PureRoom("ann")
    room.start("m", source=DECIDE)
    answer(room, first, "Three tests are red.")
    room.restart()
    assert room.run.status == "running"
    assert "could not be read" in answer(room, "DECISION: revise")
    assert room.run.result == "revise"


@pytest.mark.parametrize(
    ("parts", "decision"),
    [
        (["I will read it.", f"{APPROVAL}\n"], "approve"),
        (["I cannot approve this until I have run the tests.", APPROVAL], "approve"),
        (["DECISION: revise", "Done."], "revise"),
    ],
)
def test_an_approval_in_the_last_part_counts_and_a_refusal_in_any(parts, decision):
    room = PureRoom("ann")
    room.start("m", source=DECIDE)
    answer(room, *parts)
    assert room.run.result == decision


def test_a_fix_that_was_listed_before_a_tool_call_still_counts():
    room = PureRoom("ann")
    room.start("m", source=DECIDE)
    answer(room, "MUST FIX: the import", APPROVAL)
    assert "could not be read" in room.claim("ann").text


@pytest.mark.parametrize(
    ("parts", "findings"),
    [
        (["I will check:\n1. The imports\n2. The tests", "1. a.py:1 leaks"], ["a.py:1 leaks"]),
        (["No issues. Now the second file.", "1. a.py:1 leaks"], ["a.py:1 leaks"]),
        (["1. a.py:1 leaks", "2. a.py:2 hangs"], ["a.py:1 leaks", "a.py:2 hangs"]),
    ],
)
def test_what_a_reviewer_says_on_the_way_is_no_finding_and_hides_none(parts, findings):
    room = reviewing_room()
    answer(room, *parts)
    assert (
        sorted(re.findall(r"(?m)^\d+\. (?:\*\*)?(a\.py:\d \w+|The)", room.run.result)) == findings
    )
    assert parts[0].splitlines()[0].removeprefix("1. ") in room.run.result


def test_a_problem_in_prose_after_no_issues_is_not_taken_for_none():
    room = reviewing_room()
    answer(room, "No issues. Now the second file.", "The handle is never closed.")
    assert "could not be read as a review" in room.claim("ann").text


def test_a_vote_in_the_last_part_overrules_one_before_it():
    room = PureRoom("ann", "bob")
    room.start("consensus")
    for seat in ("ann", "bob"):
        room.turn(seat, f"{seat}'s idea")
    for seat in ("ann", "bob"):
        letters = {idea: letter for letter, idea in proposals_on(room.claim(seat).text).items()}
        first, last = letters["ann's idea"], letters["bob's idea"]
        answer(room, f"VOTE: {first}", f"It fails the test, so I vote for {last}.", seat=seat)
    assert room.run.winner.seat == "bob"


def test_working_as_the_last_part_leaves_the_question_open():
    room = PureRoom("ann")
    question = room.send("Does it build?")
    answer(room, "I will start the build.", "@working it builds")
    assert room.mark(question, "ann") == ("submitted", "working: it builds")


def test_working_as_an_earlier_part_is_left_out():
    assert join_reply_parts(["@working it builds", "Yes."]).text == "Yes."


@pytest.mark.parametrize("means", ["said", "ended", "reply"])
def test_the_seat_tells_the_gateway_where_the_last_part_begins(means):
    bench = Bench()
    bench.show(box())
    bench.show(report="idle")
    bench.mail()
    bench.offer()
    bench.show(box(TEXT))
    bench.hook("UserPromptSubmit", TEXT)
    bench.show(box(), "working")
    if means == "ended":
        stop = {"last_assistant_message": "Two\nlines.", "stop_hook_active": False}
        bench.seat.on_hook({"hook_event_name": "Stop", **stop}, bench.time)
    reply = join_reply_parts(["First.", "Two\nlines."])._replace(means=means)
    bench.effects += bench.seat.on_event(reply, bench.time)
    bench.show(report="done")
    bench.wait(10)
    (turn,) = bench.of(EndTurn)
    assert (turn.reply, turn.last_lines) == ("First.\n\nTwo\nlines.", 2)
