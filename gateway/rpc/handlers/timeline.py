"""Reading and following the timeline, the journal, and replies that are being written."""

from csp.gateway.room import timeline
from csp.gateway.room.messages import seals
from csp.gateway.rpc import streams
from csp.gateway.rpc.handlers.registry import Call, handles
from csp.protocol import methods
from csp.protocol.errors import Refused
from csp.protocol.model import Nothing, PageRequest
from csp.protocol.rooms import After, JournalPosition
from csp.protocol.timeline import Conversations, TimelinePage


@handles(methods.LIST_TIMELINE)
async def _list_timeline(call: Call, params: PageRequest) -> TimelinePage:
    return timeline.page(call.room, call.seat, params)


@handles(methods.FOLLOW)
async def _follow(call: Call, params: After) -> JournalPosition:
    updates = streams.updates(call.gateway.hub, call.session, call.seat, _checked(call, params))
    call.session.stream("update", updates)
    return call.position()


@handles(methods.LIST_CONVERSATIONS)
async def _list_conversations(call: Call, _: Nothing) -> Conversations:
    return Conversations(conversations=timeline.conversations(call.room))


@handles(methods.FOLLOW_REPLIES)
async def _follow_replies(call: Call, _: Nothing) -> JournalPosition:
    return call.stream_view("partials", lambda: seals.partials(call.room))


@handles(methods.SUBSCRIBE)
async def _subscribe(call: Call, params: After) -> JournalPosition:
    records = streams.records(call.gateway.hub, call.session, call.seat, _checked(call, params))
    call.session.stream("record", records)
    return call.position()


@handles(methods.WAIT)
async def _wait(call: Call, params: After) -> JournalPosition:
    await call.gateway.journal.synced(_checked(call, params) + 1)
    return call.position()


def _checked(call: Call, params: After) -> int:
    if params.after > call.room.state.seq:
        raise Refused(f"The journal ends at seq {call.room.state.seq}, before {params.after}.")
    return params.after
