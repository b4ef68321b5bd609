from csp.protocol.sidecar import Exit, HeartbeatAck, StateReport
from csp.seat.outbox import Outbox


def drain(outbox):
    made = []
    while call := outbox.first():
        made.append(call)
        outbox.note_answer(call)
    return made


def test_calls_go_in_order_and_the_newest_report_goes_last_and_again_on_a_new_connection():
    outbox, idle = Outbox(), StateReport(state="idle")
    for call in (StateReport(state="busy"), HeartbeatAck(number=1), idle, Exit(status=0)):
        outbox.add(call)
    assert drain(outbox) == [HeartbeatAck(number=1), Exit(status=0), idle]
    outbox.note_new_connection()
    assert drain(outbox) == [idle]
