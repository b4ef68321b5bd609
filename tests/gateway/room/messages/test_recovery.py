"""Calls that are repeated, or come late, around a crash."""

from csp.gateway.room.messages import deliveries
from csp.gateway.room.seats import roster
from csp.protocol.seats import AddSeat
from csp.protocol.sidecar import Attach, EndTurn
from tests.support.room import PureRoom


def come_back(room, sidecar):
    room.do(roster.detach, room.seat("ann"))
    room.do(roster.attach, room.seat("ann"), Attach(sidecar=sidecar, pid=2, recovers=True))
    room.report("ann", "idle")


def stay_away(room):
    room.do(roster.detach, room.seat("ann"))
    room.do(roster.give_up_on, room.seat("ann"))


def orders_to_recover(room):
    return sum(r.kind == "message" and "You crashed" in r.content for r in room.records)


def in_a_turn():
    room = PureRoom("ann")
    message = room.send("hello")
    room.claim("ann")
    room.progress("ann", "submitted")
    return room, message


def test_a_revived_sidecar_that_connects_twice_has_its_cli_told_of_the_crash_once():
    room, message = in_a_turn()
    come_back(room, "second")
    come_back(room, "second")
    assert orders_to_recover(room) == 1
    assert room.mark(message, "ann")[0] == "submitted"


def test_a_reply_that_a_revived_sidecar_hands_in_is_not_asked_for_again():
    room, message = in_a_turn()
    stay_away(room)
    early = Attach(sidecar="second", pid=2, recovers=True, has_replies=True)
    room.do(roster.attach, room.seat("ann"), early)
    room.reply("ann", "the answer", recovered=True)
    come_back(room, "second")
    assert (orders_to_recover(room), room.mark(message, "ann")[0]) == (0, "answered")


def test_a_recovered_reply_outlives_neither_its_seat_nor_a_fresh_start():
    def is_obsolete(message):
        turn = EndTurn(
            key="old-1", reply="late", source="hook", messages=[message.seq], recovered=True
        )
        return deliveries.is_obsolete(room.room, room.seat("ann"), turn)

    room, first = in_a_turn()
    assert not is_obsolete(first)
    room.do(roster.remove, room.seat("ann"))
    room.add("ann")
    second = room.send("hello again")
    assert (is_obsolete(first), is_obsolete(second)) == (True, False)
    room.do(roster.clear)
    assert is_obsolete(second)


def test_a_sidecar_that_was_only_out_of_reach_has_not_crashed():
    room, _ = in_a_turn()
    stay_away(room)
    come_back(room, "first")
    assert orders_to_recover(room) == 0


def test_a_promise_outlasts_an_absence():
    room, message = in_a_turn()
    room.reply("ann", "@working")
    stay_away(room)
    room.attach("ann")
    room.reply("ann", "done", messages=[], follow_up=True)
    assert room.mark(message, "ann")[0] == "answered"


def test_a_prompt_that_never_reached_an_absent_sidecar_is_offered_again():
    room = PureRoom("ann")
    message = room.send("hello")
    room.claim("ann")
    stay_away(room)
    room.attach("ann")
    prompt = room.claim("ann")
    assert prompt
    assert prompt.messages == [message.seq]


def test_a_prompt_that_an_absent_sidecar_may_have_typed_is_not_offered_again():
    room = PureRoom("ann")
    room.send("hello")
    room.claim("ann")
    stay_away(room)
    room.attach("ann")
    room.progress("ann", "unconfirmed", "no receipt")
    assert room.claim("ann") is None


def test_a_seat_gets_the_log_though_a_crash_kept_only_the_reply_that_asked_for_it():
    room, _ = in_a_turn()
    kept = len(room.records) + 1
    room.reply("ann", "Let me look.\n@query.log 5", key="once")
    room.restart(lost=len(room.records) - kept)
    room.reply("ann", "Let me look.\n@query.log 5", key="once")
    assert room.awake() == ["ann"]


def test_a_sidecar_that_died_before_it_attached_gets_its_id_back():
    room = PureRoom("ann")
    room.do(roster.detach, room.seat("ann"))
    again = AddSeat(name="ann", profile="any", returns=True)
    assert [room.do(roster.add, again).id for _ in range(2)] == ["ann", "ann"]


def test_a_numbered_seat_is_taken_over_only_by_its_own_kind():
    room = PureRoom("ann", "ann-2")
    room.report("ann-2", "offline")
    other = room.do(roster.add, AddSeat(name="ann", profile="other"))
    same = room.do(roster.add, AddSeat(name="ann", profile="any"))
    assert (other.id, same.id) == ("ann-3", "ann-2")
