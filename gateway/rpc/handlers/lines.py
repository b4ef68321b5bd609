"""Lines that are typed in a browser, which the gateway runs as the chat would."""

import functools
import re
from typing import cast

from csp import slash
from csp.gateway.rpc.handlers.registry import Call, handles
from csp.gateway.services.entered_lines import Acting
from csp.protocol import methods
from csp.protocol.lines import Completions, Line, LineResult, PartialLine
from csp.protocol.methods import P, R


@handles(methods.ENTER)
async def _enter(call: Call, params: Line) -> LineResult:
    async def enter(acting: Acting) -> LineResult:
        async def as_the_caller(method: methods.Method[P, R], given: P) -> R:
            action = functools.partial(call.pass_on, method, given)
            # The journal has a message's key.
            is_safe_again = method.is_read_only or method.name == methods.SEND.name
            return cast(R, await (action() if is_safe_again else acting(action)))

        room = call.gateway.status()
        context = slash.CommandContext(
            as_the_caller, call.seat.id, room, params.in_view, params.key
        )
        return await slash.enter(context, params.text, params.address)

    return await call.gateway.entered_lines.once(call.seat.id, params, enter)


@handles(methods.COMPLETE)
async def _complete(call: Call, params: PartialLine) -> Completions:
    is_of_a_mode = re.fullmatch(r"/mode +\S*", params.text)  # listing them reads folders
    modes = call.gateway.files.catalog.names() if is_of_a_mode else []
    return slash.complete(params.text, call.gateway.status().others_than(call.seat.id), modes)
