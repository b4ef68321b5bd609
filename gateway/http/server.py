"""The gateway's own routes."""

import contextlib

from aiohttp import WSMsgType, web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from csp.gateway.auth.tokens import TokenInfo
from csp.gateway.connections import Session
from csp.gateway.gateway import Gateway
from csp.gateway.http.auth_guard import Route
from csp.gateway.http.websocket import ServerWebSocket
from csp.gateway.rpc import dispatch, json_rpc
from csp.gateway.rpc.connection import RpcConnection
from csp.protocol import methods


def routes(gateway: Gateway) -> list[Route]:
    async def get_health(request: web.Request, token_info: TokenInfo) -> web.Response:
        return web.json_response(health(gateway))

    async def get_metrics(request: web.Request, token_info: TokenInfo) -> web.Response:
        # Metrics need the same rights as the status, since they show no more than it does.
        await dispatch.call(gateway, Session(token_info), methods.STATUS, {})
        headers = {"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
        return web.Response(body=gateway.metrics.text(), headers=headers)

    async def post_call(request: web.Request, token_info: TokenInfo) -> web.Response:
        response = await dispatch.answer(gateway, Session(token_info), await request.read())
        if response is None:
            return web.Response(status=204)
        return web.Response(body=response, content_type="application/json")

    async def open_socket(request: web.Request, token_info: TokenInfo) -> web.WebSocketResponse:
        socket = await ServerWebSocket.open(request, gateway.room.settings.timeouts.heartbeat)
        connection = RpcConnection(gateway, token_info, socket.send_all, socket.close_as_revoked)
        with contextlib.closing(connection):
            async for frame in socket:
                if frame.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                    await connection.take(frame.data)
        return socket

    return [
        Route("GET", "/health", get_health),
        Route("GET", "/metrics", get_metrics),
        Route("POST", "/rpc", post_call),
        Route("GET", "/rpc", open_socket),
    ]


def health(gateway: Gateway) -> json_rpc.Json:
    return {"status": "ok", "room": gateway.home.name, "seq": gateway.journal.head}
