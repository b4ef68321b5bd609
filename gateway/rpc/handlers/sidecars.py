"""The calls that only a sidecar makes."""

from csp.gateway.room import approvals
from csp.gateway.room.messages import deliveries, replies
from csp.gateway.room.prompts import briefings, prompt_text
from csp.gateway.room.runs import heartbeats
from csp.gateway.room.seats import edit_conflicts, roster
from csp.gateway.room.usage import budgets, prices
from csp.gateway.rpc import streams
from csp.gateway.rpc.handlers.registry import Call, handles
from csp.git import moves
from csp.protocol import methods
from csp.protocol.rooms import JournalPosition
from csp.protocol.sidecar import (
    Attach,
    Briefing,
    Claim,
    ClaimResult,
    DeliveryProgress,
    EndTurn,
    Exit,
    GetBriefing,
    HeartbeatAck,
    StateReport,
)
from csp.protocol.terminals import OrderResult
from csp.protocol.usage import UsageUpdate


@handles(methods.ATTACH)
async def _attach(call: Call, params: Attach) -> JournalPosition:
    folder = moves.found_again(call.gateway.home, params.folder)  # it is as of the sidecar's start
    roster.attach(call.room, call.seat, params.model_copy(update={"folder": folder}))
    call.gateway.connections.sidecars[call.seat.id] = call.session
    stream = streams.changes(
        call.gateway.hub, call.session, "mail", lambda: deliveries.mail(call.room, call.seat)
    )
    call.session.stream("mail", stream)
    return call.position()


@handles(methods.REPORT)
async def _report(call: Call, params: StateReport) -> JournalPosition:
    roster.report(call.room, call.seat, params)
    return call.position()


@handles(methods.CLAIM)
async def _claim(call: Call, params: Claim) -> ClaimResult:
    prompt = deliveries.claim(call.room, call.seat, params.roster, params.rereads, params.outdated)
    return ClaimResult(prompt=prompt)


@handles(methods.PROGRESS)
async def _progress(call: Call, params: DeliveryProgress) -> JournalPosition:
    deliveries.progress(call.room, call.seat, params)
    return call.position()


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


@handles(methods.ACK_HEARTBEAT)
async def _ack_heartbeat(call: Call, params: HeartbeatAck) -> JournalPosition:
    heartbeats.acknowledge(call.room, call.seat, params.number)
    return call.position()


@handles(methods.EXIT)
async def _exit(call: Call, params: Exit) -> JournalPosition:
    roster.record_exit(call.room, call.seat, params.status)
    return call.position()


@handles(methods.BRIEFING)
async def _briefing(call: Call, params: GetBriefing) -> Briefing:
    if params.lost:
        roster.note_lost_conversation(call.room, call.seat, params.lost)
    parts = briefings.full(call.room, call.seat)
    if params.is_for_launch:
        briefings.record_standing(call.room, call.seat, parts)
    return Briefing(text=briefings.as_text(parts), roster=prompt_text.roster(call.room.state))


@handles(methods.FINISH_ORDER)
async def _finish_order(call: Call, params: OrderResult) -> JournalPosition:
    approvals.finish_order(call.room, call.seat, params)
    return call.position()


@handles(methods.REPORT_USAGE)
async def _report_usage(call: Call, params: UsageUpdate) -> JournalPosition:
    budgets.record_usage(call.room, call.seat, params, prices.cost_of_report(params))
    edit_conflicts.note(call.room, call.seat, params.edits)
    return call.position()
