"""The journal or the timeline as server-sent events, each with the `seq` to go on from."""

import asyncio
import contextlib
import functools

import orjson
from aiohttp import web

from csp.gateway.auth.tokens import TokenInfo
from csp.gateway.connections import Session
from csp.gateway.gateway import Gateway
from csp.gateway.http.auth_guard import Route
from csp.gateway.rpc import dispatch
from csp.protocol import methods
from csp.protocol.errors import Code, Refused

_STREAMS = {"timeline": methods.FOLLOW, "journal": methods.SUBSCRIBE}
HEADERS = {
    "Content-Type": "text/event-stream",
    "Cache-Control": "no-store",
    "X-Accel-Buffering": "no",  # or nginx would hold events back
}


def routes(gateway: Gateway, heartbeat: float) -> list[Route]:
    return [Route("GET", "/events", functools.partial(_stream, gateway, heartbeat))]


async def _stream(
    gateway: Gateway, heartbeat: float, request: web.Request, token_info: TokenInfo
) -> web.StreamResponse:
    if (method := _STREAMS.get(request.query.get("of", "timeline").lower())) is None:
        raise Refused(f"`of` is one of: {', '.join(_STREAMS)}.", Code.INVALID_PARAMS)
    after = _position(request, default=gateway.journal.head)
    answer = web.StreamResponse(headers=HEADERS)
    is_open, is_over = asyncio.Event(), asyncio.Event()

    async def notify(name: str, each: list[bytes]) -> None:
        await is_open.wait()
        await answer.write(b"".join(_event(name, data) for data in each))

    async def hang_up() -> None:
        is_over.set()

    session = Session(token_info, notify, hang_up)
    gateway.connections.sessions.add(session)
    try:
        await dispatch.call(gateway, session, method, {"after": after})
        await answer.prepare(request)
        with contextlib.suppress(ConnectionError):
            # With an id from the start, a break before the first event loses nothing either.
            await answer.write(b"retry: 1000\nid: %d\n\n" % after)
            is_open.set()
            await keep_open(answer, is_over, token_info, heartbeat)
    finally:
        gateway.connections.close(session)
    return answer


async def keep_open(
    answer: web.StreamResponse, is_over: asyncio.Event, token_info: TokenInfo, heartbeat: float
) -> None:
    """Return when the stream is to end. Raises ConnectionError once its reader has gone."""
    while not (await _is_set_within(is_over, heartbeat) or token_info.is_void):
        await answer.write(b":\n\n")  # keeps proxies from closing it


def _position(request: web.Request, default: int) -> int:
    text = request.headers.get("Last-Event-ID") or request.query.get("after")
    if text and not (text.isascii() and text.isdigit() and len(text) < 16):
        raise Refused("Last-Event-ID and `after` are a seq, such as 12.", Code.INVALID_PARAMS)
    return int(text) if text else default


def _event(name: str, data: bytes) -> bytes:
    return b"id: %d\nevent: %b\ndata: %b\n\n" % (orjson.loads(data)["seq"], name.encode(), data)


async def _is_set_within(event: asyncio.Event, seconds: float) -> bool:
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
    return event.is_set()
