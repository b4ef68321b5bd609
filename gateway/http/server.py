"""The gateway's own routes."""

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


class Server:
    def __init__(self, gateway: Gateway, heartbeat: float) -> None:
        self._gateway = gateway
        self._heartbeat = heartbeat

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/health", self._health),
            Route("GET", "/metrics", self._metrics),
            Route("POST", "/rpc", self._post),
            Route("GET", "/rpc", self._socket),
        ]

    async def _health(self, request: web.Request, token_info: TokenInfo) -> web.Response:
        return web.json_response(health(self._gateway))

    async def _metrics(self, request: web.Request, token_info: TokenInfo) -> web.Response:
        # Whoever may see the status may see these, which show no more.
        await dispatch.call(self._gateway, Session(token_info), methods.STATUS, {})
        headers = {"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
        return web.Response(body=self._gateway.metrics.text(), headers=headers)

    async def _post(self, request: web.Request, token_info: TokenInfo) -> web.Response:
        response = await dispatch.answer(self._gateway, Session(token_info), await request.read())
        if response is None:
            return web.Response(status=204)
        return web.Response(body=response, content_type="application/json")

    async def _socket(self, request: web.Request, token_info: TokenInfo) -> web.WebSocketResponse:
        socket = await ServerWebSocket.open(request, self._heartbeat)
        connection = RpcConnection(
            self._gateway, token_info, socket.send_all, socket.close_as_revoked
        )
        try:
            async for frame in socket:
                if frame.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                    await connection.take(frame.data)
        finally:
            connection.close()
        return socket


def health(gateway: Gateway) -> json_rpc.Json:
    return {"status": "ok", "room": gateway.home.name, "seq": gateway.journal.head}
