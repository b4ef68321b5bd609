"""What lets a face do without logic of its own: the timeline, and the lines typed into it."""

import functools
import re
from typing import cast

from csp import slash
from csp.gateway.room.views import timeline
from csp.gateway.rpc import streams
from csp.gateway.rpc.handlers.registry import Call, handles
from csp.gateway.services.entered_lines import Acting, EnteredLines
from csp.protocol import methods as m
from csp.protocol.lines import Completions, Line, LineResult, PartialLine
from csp.protocol.methods import P, R
from csp.protocol.model import Nothing, PageRequest
from csp.protocol.timeline import Conversations, TimelinePage
from csp.protocol.views import After, JournalPosition


@handles(m.LIST_TIMELINE)
async def _list_timeline(call: Call, params: PageRequest) -> TimelinePage:
    return timeline.page(call.room, call.seat, params)


@handles(m.FOLLOW)
async def _follow(call: Call, params: After) -> JournalPosition:
    call.check_position(params.after)
    call.session.stream(
        "update", streams.updates(call.gateway.hub, call.session, call.seat, params.after)
    )
    return call.position()


@handles(m.LIST_CONVERSATIONS)
async def _list_conversations(call: Call, _: Nothing) -> Conversations:
    return Conversations(conversations=timeline.conversations(call.room))


@handles(m.ENTER)
async def _enter(call: Call, params: Line) -> LineResult:
    async def enter(acting: Acting) -> LineResult:
        async def as_the_caller(method: m.Method[P, R], given: P) -> R:
            action = functools.partial(call.pass_on, method, given)
            # The journal has a message's key.
            is_safe_again = method.is_read_only or method.name == m.SEND.name
            return cast(R, await (action() if is_safe_again else acting(action)))

        room = call.gateway.status()
        desk = slash.CommandContext(as_the_caller, call.seat.id, room, params.in_view, params.key)
        return await slash.enter(desk, params.text, params.address)

    return await call.gateway.services[EnteredLines].once(call.seat.id, params, enter)


@handles(m.COMPLETE)
async def _complete(call: Call, params: PartialLine) -> Completions:
    is_of_a_mode = re.fullmatch(r"/mode +\S*", params.text)  # listing them reads folders
    modes = call.gateway.files.catalog.names() if is_of_a_mode else []
    return slash.complete(params.text, call.gateway.status().others_than(call.seat.id), modes)
