"""The room as a whole."""

from importlib.metadata import version

from csp.gateway.room.messages import routing
from csp.gateway.room.seats import roster
from csp.gateway.rpc import openrpc
from csp.gateway.rpc.handlers.registry import Call, handles
from csp.protocol import methods
from csp.protocol.model import JsonObject, Nothing
from csp.protocol.names import HUMAN
from csp.protocol.rooms import JournalPosition, OpenRoom, OpenRooms, Released, RoomView, Watch
from csp.protocol.text import count
from csp.storage.home import RoomHome


@handles(methods.DISCOVER)
async def _discover(call: Call, _: Nothing) -> JsonObject:
    return JsonObject.model_validate(openrpc.document(version("csp-sidecar")))


@handles(methods.STATUS)
async def _status(call: Call, _: Nothing) -> RoomView:
    return call.gateway.status()


@handles(methods.WATCH)
async def _watch(call: Call, params: Watch) -> JournalPosition:
    if params.chat_pane and call.seat.role == "owner":
        call.gateway.connections.chat_panes[call.session] = params.chat_pane
    return call.stream_view("status", call.gateway.status)


@handles(methods.LIST_ROOMS)
async def _list_rooms(call: Call, _: Nothing) -> OpenRooms:
    """List the other rooms only for the human. An invited owner was let into just this one."""
    others = [home for home in RoomHome.every() if home.name != call.gateway.home.name]
    urls = {home.name: home.public_url() for home in others if call.seat.id == HUMAN}
    return OpenRooms(rooms=[OpenRoom(name=name, url=url) for name, url in urls.items() if url])


@handles(methods.CONTINUE)
async def _continue(call: Call, _: Nothing) -> Released:
    if held := len(call.room.state.guarded):
        call.audit(f"{count(held, 'message')} past the loop guard")
    return Released(released=routing.resume(call.room))


@handles(methods.CLEAR)
async def _clear(call: Call, _: Nothing) -> JournalPosition:
    roster.clear(call.room)
    return call.position()
