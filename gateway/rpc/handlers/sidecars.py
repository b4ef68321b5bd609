"""The calls that only a sidecar makes."""

from csp.gateway.room import approvals
from csp.gateway.room.messages import deliveries, replies
from csp.gateway.room.prompts import briefings, prompt_text
from csp.gateway.room.runs import heartbeats
from csp.gateway.room.seats import edit_conflicts, roster
from csp.gateway.room.usage import budgets, prices
from csp.gateway.rpc.handlers.registry import Call, forward, handles
from csp.git import moves
from csp.protocol import methods
from csp.protocol.records import Notice
from csp.protocol.rooms import JournalPosition
from csp.protocol.sidecar import Attach, Briefing, EndTurn, GetBriefing
from csp.protocol.text import one_line
from csp.protocol.usage import UsageUpdate

forward(methods.REPORT, roster.report)
forward(methods.CLAIM, deliveries.claim)
forward(methods.PROGRESS, deliveries.progress)
forward(methods.ACK_HEARTBEAT, heartbeats.acknowledge)
forward(methods.FINISH_ORDER, approvals.finish_order)
forward(methods.EXIT, roster.record_exit)


@handles(methods.ATTACH)
async def _attach(call: Call, params: Attach) -> JournalPosition:
    folder = moves.found_again(call.gateway.home, params.folder)  # it is as of the sidecar's start
    roster.attach(call.room, call.seat, params.model_copy(update={"folder": folder}))
    call.gateway.connections.sidecars[call.seat.id] = call.session
    return call.stream_view("mail", lambda: deliveries.mail(call.room, call.seat))


@handles(methods.END_TURN)
async def _end_turn(call: Call, params: EndTurn) -> JournalPosition:
    if deliveries.is_obsolete(call.room, call.seat, params):
        return call.position()
    if params.is_note:
        replies.post_note(call.room, call.seat, params)
    else:
        replies.end_turn(call.room, call.seat, params)
        roster.record_turn_end(call.room, call.seat, params)
    return call.position()


@handles(methods.BRIEFING)
async def _briefing(call: Call, params: GetBriefing) -> Briefing:
    if params.lost:
        why = f"its CLI no longer has the last one ({params.lost})"
        call.room.emit(Notice(text=one_line(f"{call.seat.id} starts a new conversation: {why}.")))
    parts = briefings.full(call.room, call.seat)
    if params.is_for_launch:
        briefings.record_standing(call.room, call.seat, parts)
    return Briefing(text=briefings.as_text(parts), roster=prompt_text.roster(call.room.state))


@handles(methods.REPORT_USAGE)
async def _report_usage(call: Call, params: UsageUpdate) -> JournalPosition:
    budgets.record_usage(call.room, call.seat, params, prices.cost_of_report(params))
    edit_conflicts.note(call.room, call.seat, params.edits)
    return call.position()
