"""The tools that a seat is offered, and calls to those of the room's servers."""

from csp.gateway.room.messages import rate_limits
from csp.gateway.room.prompts import briefings
from csp.gateway.room.runs import mid_turn
from csp.gateway.rpc.handlers.registry import Call, handles
from csp.protocol import methods
from csp.protocol.context import ContextPart
from csp.protocol.errors import Code, Refused
from csp.protocol.tools import CallTool, ListTools, ToolResult, Tools


@handles(methods.LIST_TOOLS)
async def _list_tools(call: Call, params: ListTools) -> Tools:
    seat = call.room.seat(params.seat) if params.seat else call.seat
    if seat is not call.seat and call.seat.role != "owner":
        raise Refused("Only an owner can list another seat's tools.", Code.FORBIDDEN)
    offered = await call.gateway.tools.offer(seat.id, seat.role, params.unlike)
    is_context = params.is_for_its_model and seat.wakeable
    if is_context and call.gateway.connections.caller(call.session.token_info) is seat:
        part = ContextPart(section="tools", text=offered.as_offered)
        briefings.record_standing(call.room, seat, [part])
    return offered


@handles(methods.CALL_TOOL)
async def _call_tool(call: Call, params: CallTool) -> ToolResult:
    rate_limits.check(call.room, call.seat, wakes=[])
    is_abandoned = mid_turn.turn_end_test(call.room, call.seat)
    result = await call.gateway.tools.call(call.seat.id, params, is_abandoned)
    return call.masked(result)  # a server may repeat the key that it was given
