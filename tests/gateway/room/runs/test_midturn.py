"""What agents do by tool while their turn goes on: ask, send, vote."""

import pytest

from csp.gateway.room.messages import asks
from csp.gateway.room.runs import mid_turn
from csp.gateway.room.seats import roster
from csp.protocol.errors import Refused
from csp.protocol.messages import Ask
from csp.protocol.runs import Vote, Working
from csp.protocol.sidecar import Exit
from tests.support.room import PureRoom


@pytest.fixture
def room():
    room = PureRoom("ann", "bob", "cy", hops=4)
    room.task = room.send("the task", to=["ann"])
    take(room, "ann")
    return room


def take(room, name):
    room.claim(name)
    room.progress(name, "submitted")


def waiting(room, asker, asked, **more):
    return asks.waiting(room.room, room.seat(asker), Ask(to=asked, content="Why?", **more))


def ask(room, asker, asked, **more):
    with waiting(room, asker, asked, **more) as wait:
        return wait


def test_an_answer_that_is_awaited_comes_only_as_the_result_even_if_the_call_is_repeated(room):
    wait = ask(room, "ann", "bob", key="k")
    assert not wait.is_over
    room.turn("bob", "Because.")
    assert wait.conclude().answer == "Because."
    room.report("ann", "busy")
    room.restart()
    assert ask(room, "ann", "bob", key="k").conclude().answer == "Because."
    room.reply("ann", "Done.")
    assert room.awake() == []
    room.send("next", to=["ann"])
    assert "Because." not in room.claim("ann").text


def test_after_a_timeout_it_comes_only_as_a_message_whatever_was_sent_before(room):
    wait = ask(room, "ann", "bob")
    assert "will come as a message" in wait.conclude().note
    room.reply("ann", "I will wait.")
    take(room, "bob")
    room.send("On it", sender="bob", to=["ann"])
    room.reply("bob", "The function itself is wrong.")
    assert "[from bob] The function itself" in room.claim("ann").text
    assert wait.conclude().answer is None


def test_a_wait_that_outlives_its_turn_takes_nothing(room):
    room.report("ann", "busy")
    wait = ask(room, "ann", "bob")
    room.report("ann", "idle")
    assert wait.is_over
    room.turn("bob", "Because.")
    assert (wait.conclude().answer, room.awake()) == (None, ["ann"])


def test_a_wait_that_would_close_a_circle_fails_at_once_and_stores_nothing(room):
    ask(room, "cy", "ann", key="before a restart")
    with waiting(room, "ann", "bob"), waiting(room, "bob", "cy"):
        stored = room.state.seq
        for key in (None, "before a restart"):
            with pytest.raises(Refused, match="cy -> ann -> bob -> cy"):
                ask(room, "cy", "ann", key=key)
        assert room.state.seq == stored
    assert ask(room, "cy", "ann").question.wakes == ["ann"]


@pytest.mark.parametrize(
    ("reply", "answer"),
    [("NOOP", "Because."), ("Because.", "Because."), ("Sent.", "Because.\n\nSent.")],
)
def test_what_is_sent_to_an_asker_that_waits_is_part_of_its_answer(room, reply, answer):
    wait = ask(room, "ann", "bob")
    take(room, "bob")
    room.send("Because.", sender="bob", to=["ann"])
    assert not wait.is_over
    room.reply("bob", reply)
    assert (wait.conclude().answer, room.awake()) == (answer, [])


def test_asks_count_towards_the_loop_guard(room):
    for _ in range(2):
        wait = ask(room, "ann", "bob")
        room.turn("bob", "Because.")
        assert wait.conclude().answer
    wait = ask(room, "ann", "bob")
    assert wait.is_over
    assert "loop guard" in wait.conclude().note
    assert room.awake() == []


def test_a_turn_that_fails_or_a_seat_that_has_ended_ends_the_wait(room):
    wait = ask(room, "ann", "bob")
    take(room, "bob")
    room.progress("bob", "failed", "out of quota")
    assert wait.is_over
    assert wait.conclude().note == "bob gave no answer (out of quota), and none will come."
    room.do(roster.record_exit, room.seat("cy"), Exit(status=0))
    assert ask(room, "ann", "cy").is_over


def test_a_reply_that_repeats_what_was_sent_is_not_posted_but_still_answers(room):
    sent = room.send("Please  review it.", sender="ann", to=["bob"])
    room.reply("ann", "@bob please review it.")
    assert [sender for sender, _ in room.log()] == ["human", "ann"]
    assert room.state.transcript[room.task.seq].replies == (sent.seq,)


def test_a_reply_that_quotes_what_was_sent_wakes_only_who_has_not_had_it(room):
    room.send("Review it.", sender="ann", to=["bob"])
    room.send("ok", sender="ann", to=["cy"])
    room.reply("ann", "It is written.\n@bob Review it.\n@cy ok, now look at it.")
    assert room.state.message(room.state.transcript.latest(1)[0]).wakes == ["cy"]


def test_working_shows_on_the_delivery_and_the_reply_still_answers_it(room):
    room.do(mid_turn.note_work, room.seat("ann"), Working(note="running the tests"))
    assert room.mark(room.task, "ann") == ("submitted", "working: running the tests")
    room.reply("ann", "Done.")
    assert room.mark(room.task, "ann") == ("answered", "")


def test_a_vote_by_tool_is_counted_once():
    room = PureRoom("ann", "bob")
    room.start("consensus")
    with pytest.raises(Refused, match="not been asked for a vote"):
        room.do(mid_turn.vote, room.seat("ann"), Vote(choice="A"))
    for name in ("ann", "bob"):
        room.turn(name, f"the idea of {name}")
    for name in ("ann", "bob"):
        ballot = room.claim(name).text
        room.progress(name, "submitted")
        letter = ballot[: ballot.index("the idea of ann")].rpartition("Proposal ")[2][0]
        with pytest.raises(Refused, match="A, B, or abstain"):
            room.do(mid_turn.vote, room.seat(name), Vote(choice="C"))
        room.do(mid_turn.vote, room.seat(name), Vote(choice=letter.lower(), reason="Good."))
        room.reply(name, "NOOP")
    assert (room.run.status, room.run.tally) == ("complete", {"ann": 2})


DECIDING = """
steps:
  - {id: review, ask: agents, sealed: true, decide: [approve, revise], prompt: Review it.}
result: "{{ review.decision }} / {{ review }}"
"""


def asked_to_decide():
    room = PureRoom("ann")
    room.start("deciding", source=DECIDING)
    take(room, "ann")
    return room


def decide(room, choice, reason=""):
    room.do(mid_turn.vote, room.seat("ann"), Vote(choice=choice, reason=reason))


def test_a_decision_by_tool_is_the_answer_even_after_a_restart():
    room = asked_to_decide()
    with pytest.raises(Refused, match="approve, revise"):
        decide(room, "approve, once it builds")
    decide(room, "REQUEST_CHANGES", "It leaks.")
    room.restart()
    room.reply("ann", "NOOP")
    assert room.run.result == "revise / DECISION: revise\n\nIt leaks."


@pytest.mark.parametrize(
    ("reason", "reply"),
    [
        ("Fine.", "DECISION: revise"),
        ("Fine.", "I cannot accept this: it deletes the failing test."),
        ("The import must be fixed before merging.", "NOOP"),
    ],
)
def test_an_approval_by_tool_that_the_text_contradicts_is_asked_for_again(reason, reply):
    room = asked_to_decide()
    decide(room, "approve", reason)
    room.reply("ann", reply)
    assert "it was mixed" in room.turn("ann", "DECISION: revise")
    assert room.run.result.startswith("revise /")
