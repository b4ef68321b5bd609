"""Each command checks before it emits, so a refusal names its cause and leaves no trace."""

import pytest

from csp.gateway.room.messages import deliveries, retries, routing
from csp.gateway.room.runs import run_control, run_views
from csp.gateway.room.seats import roster
from csp.protocol.access import CreateToken
from csp.protocol.errors import Refused
from csp.protocol.messages import Send
from csp.protocol.runs import EndRun, StartRun
from csp.protocol.seats import Configure, TakeSeat
from csp.protocol.sidecar import Attach
from csp.protocol.text import MAX_MESSAGE_BYTES
from tests.support.room import PureRoom

ASK = "steps: [{ask: agents, prompt: go}]"
PAIR = "roles: {pair: 2}\nsteps: [{ask: pair, prompt: go}]"


@pytest.fixture
def room():
    return PureRoom("ann", "bob")


def assert_refused(room, cause, command, *arguments):
    seq = room.state.seq
    with pytest.raises(Refused, match=cause):
        command(room.room, *arguments)
    assert room.state.seq == seq


def test_what_takes_a_program_is_refused_for_the_human(room):
    human = room.seat("human")
    assert_refused(room, "cannot leave", roster.remove, human)
    assert_refused(room, "nothing to pause", roster.configure, Configure(seats=["human"]))
    assert_refused(room, "a seat for the API", roster.attach, human, Attach(sidecar="s", pid=1))


def test_a_name_that_is_taken_or_malformed_is_refused(room):
    assert_refused(room, "belongs to another", roster.add_guest, CreateToken(name="ann"))
    assert_refused(room, "belongs to another", roster.add_invited, "ann")
    assert_refused(room, "not a valid seat name", roster.add_invited, "two words")
    assert_refused(room, "reserved word", roster.add_invited, "all")


def test_an_invited_seat_is_taken_by_one_sidecar_and_by_no_local_one(room):
    wanted = TakeSeat(profile="any")
    assert_refused(room, "was not invited", roster.take, room.seat("ann"), wanted)
    guest = room.do(roster.add_invited, "guest")
    assert not guest.wakeable
    assert room.do(roster.add_invited, "guest") is guest
    room.do(roster.take, guest, wanted)
    room.attach("guest")
    assert_refused(room, "Another sidecar", roster.take, guest, wanted)
    sharing = Configure(seats=["guest"], shared=True)
    assert_refused(room, "someone else's terminal", roster.configure, sharing)
    room.do(roster.detach, guest)
    assert room.add("guest") == "guest-2"


def test_what_is_so_already_is_not_journalled_again(room):
    seq = room.state.seq
    room.do(roster.configure, Configure(paused=False))
    room.do(roster.add_guest, CreateToken(role="owner"))
    assert room.state.seq == seq


def test_a_key_belongs_to_one_message(room):
    room.send("one", key="k")
    other = Send(content="two", key="k")
    assert_refused(room, "another message", routing.send, room.seat("human"), other)


def test_a_message_that_does_not_exist_is_not_retried(room):
    assert_refused(room, "no message #999", retries.retry, 999)


def test_force_needs_a_message_and_an_unknown_screen(room):
    room.send("one")
    assert_refused(room, "ann is idle", deliveries.force, room.seat("ann"))
    room.turn("ann", "done")
    assert_refused(room, "No message is ready", deliveries.force, room.seat("ann"))


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        ({"topic": " "}, "needs a topic"),
        ({"context": "x" * MAX_MESSAGE_BYTES}, "over the limit"),
        ({"options": {"agents": ","}}, "names no seat"),
        ({"options": {"agents": "ann,ann"}}, "names ann twice"),
        ({"source": PAIR, "options": {"pair": "ann"}}, r"takes 2 seats, and was given 1\.$"),
        ({"source": f"params: {{size: }}\n{ASK}"}, "needs --size"),
        ({"source": f"params: {{fast: true}}\n{ASK}", "options": {"fast": "so"}}, "true or false"),
    ],
    ids=range(7),
)
def test_a_run_that_cannot_start_is_refused_with_the_cause(room, wanted, cause):
    start = StartRun(**{"mode": "m", "topic": "it", "source": ASK} | wanted)
    assert_refused(room, cause, run_control.start, room.seat("human"), start)


def test_a_room_without_a_run_has_none_to_show_or_end(room):
    assert room.start("freeform") is None
    assert_refused(room, "no run yet", run_views.run, None)
    assert_refused(room, "No run is in progress", run_control.end, room.seat("human"), EndRun())
    assert "no run is in progress" in run_views.in_words(room.room)


def test_a_run_is_started_once_by_its_key(room):
    start = StartRun(mode="m", topic="it", source=ASK, key="k")
    run = room.do(run_control.start, room.seat("human"), start)
    assert room.do(run_control.start, room.seat("human"), start) == run
    keyless = start.model_copy(update={"key": None})
    assert_refused(room, "is in progress", run_control.start, room.seat("human"), keyless)


def test_only_an_owner_runs_a_mode_from_a_file(room):
    start = StartRun(mode="m", topic="it", source=ASK)
    assert_refused(room, "Only an owner", run_control.start, room.seat("ann"), start)


def test_a_run_is_ended_once_by_its_id(room):
    human = room.seat("human")
    run = room.start("m", source=ASK)
    assert_refused(room, "no run #999", run_control.end, human, EndRun(run=999))
    assert [room.do(run_control.end, human, EndRun(run=run)).run for _ in range(2)] == [run, run]
    assert [record.kind for record in room.records].count("run_ended") == 1


def test_a_line_that_was_begun_for_another_turn_is_not_sent(room):
    human = room.seat("human")
    assert_refused(room, "turn is over", routing.send, human, Send(content="yes", turn=1))
    room.start("m", source="steps: [approve: Go on?]")
    assert_refused(room, "while you were typing", routing.send, human, Send(content="yes", turn=0))
    room.send("yes", turn=run_views.mode(room.room).humans_turn)
    assert room.run.status == "complete"
