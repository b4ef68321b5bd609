"""A repaired journal can lack any step of a delivery. The table must not stop such a room."""

import contextlib

import pytest

from csp.gateway.journal import repair
from csp.gateway.room.messages import retries
from csp.gateway.room.seats import roster
from csp.protocol.errors import Refused
from csp.protocol.sidecar import Exit
from tests.support.room import PureRoom


def eventful_room():
    room = PureRoom("ann")
    message = room.send("hi")
    for outcome in ("failed", "unconfirmed", "cancelled"):
        room.claim("ann")
        room.progress("ann", "submitted")
        room.progress("ann", outcome)
        room.report("ann", "busy")
        room.do(retries.retry, message.seq)
        room.report("ann", "idle")
    room.turn("ann", "@working")
    room.do(retries.retry, message.seq)
    room.report("ann", "busy")
    room.report("ann", "idle")
    room.turn("ann", "done")
    return room


def replace_the_sidecar(room):
    room.do(roster.detach, room.seat("ann"))
    room.attach("ann", sidecar="second")


def retry(room):
    with contextlib.suppress(Refused):
        room.do(retries.retry, None)


@pytest.mark.parametrize(
    "go_on",
    [
        lambda room: room.play(lambda *_: "ok"),
        lambda room: room.report("ann", "asking", "a dialog"),
        replace_the_sidecar,
        lambda room: room.do(roster.record_exit, room.seat("ann"), Exit(status=1)),
        lambda room: room.do(roster.clear),
        retry,
    ],
    ids=["answer", "hold", "new sidecar", "exit", "clear", "retry"],
)
def test_the_room_goes_on_whichever_record_was_lost(go_on):
    room = eventful_room()
    lines = [record.model_dump_json().encode() for record in room.records]
    for end in range(4, len(lines) + 1):
        for lost in range(2, end - 1):
            room.records = repair.rebuild(lines[:lost] + lines[lost + 1 : end])
            room.restart()
            go_on(room)
            room.do(roster.clear)
            assert not room.seat("ann").waiting | room.seat("ann").submitted
