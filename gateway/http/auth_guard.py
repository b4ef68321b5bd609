"""Who is let in over HTTP: by Host, by Origin, by token, and only so many at once."""

import re
import time
from collections.abc import Awaitable, Callable, Collection
from typing import NamedTuple

from aiohttp import web
from aiohttp.typedefs import Handler

from csp.gateway.auth.browser_proofs import BrowserProofs
from csp.gateway.auth.tokens import TokenInfo
from csp.gateway.gateway import Gateway
from csp.gateway.http.pending_connections import PendingConnections
from csp.gateway.http.websocket import SUBPROTOCOL
from csp.gateway.room.messages.rate_limits import TokenBucket
from csp.gateway.rpc import json_rpc
from csp.parsing.addresses import LOOPBACK
from csp.protocol.errors import FAILED_ATTEMPTS, Code, Limited, Refused
from csp.protocol.limits import MAX_CONNECTIONS, MAX_REQUEST_BYTES

Guarded = Callable[[web.Request, TokenInfo], Awaitable[web.StreamResponse]]

_FAILURES_A_MINUTE = 20
_STATUS: dict[int, int] = {
    Code.UNAUTHENTICATED: 401,
    Code.FORBIDDEN: 403,
    Code.LIMITED: 429,
    Code.INTERNAL_ERROR: 500,
    Code.NOT_STORED: 503,
}
_PREFLIGHT = {"Access-Control-Allow-Headers": "Authorization, Content-Type, X-Auth-Token"}


def token_in_headers(request: web.Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else request.headers.get("X-Auth-Token", "")


def _proof_in_handshake(request: web.Request) -> str:
    """A page can set no header on a WebSocket, so it offers its proof as a second subprotocol."""
    first, _, proof = request.headers.get("Sec-WebSocket-Protocol", "").partition(",")
    return proof.strip() if first == SUBPROTOCOL else ""


class AuthStyle(NamedTuple):
    """Where a route's callers put their token, and how they expect to be refused."""

    token: Callable[[web.Request], str] = token_in_headers
    refusal: Callable[[Refused], json_rpc.Json] = lambda error: json_rpc.failure(None, error)


class Route(NamedTuple):
    """A route that needs a token."""

    method: str
    path: str
    handler: Guarded
    auth_style: AuthStyle = AuthStyle()


class OpenRoute(NamedTuple):
    """A route that needs no token: it serves the dashboard's own files, or lets someone sign in."""

    method: str
    path: str
    handler: Handler


class AuthGuard:
    """Wraps every route in the checks that it needs, so that no handler can forget one."""

    def __init__(
        self,
        gateway: Gateway,
        pending: PendingConnections,
        proofs: BrowserProofs,
        hosts: Collection[str],
        origins: Collection[str],
    ) -> None:
        self._gateway = gateway
        self._pending = pending
        self._proofs = proofs
        self._public = {gateway.endpoint.url} if gateway.endpoint.url else set()
        self._hosts = {*LOOPBACK, *hosts, *(url.partition("://")[2] for url in self._public)}
        self._origins = set(origins)
        self._failures = TokenBucket(_FAILURES_A_MINUTE)

    def application(self, routes: Collection[Route | OpenRoute]) -> web.Application:
        """Return the application for these routes. Of two alike, the first counts."""
        app = web.Application(client_max_size=MAX_REQUEST_BYTES)
        for route in {(r.method, r.path): r for r in reversed(list(routes))}.values():
            guarded = self._guard(route) if isinstance(route, Route) else self._admit(route)
            app.router.add_route(route.method, route.path, guarded)
        app.router.add_route("OPTIONS", "/rpc", self._preflight)
        return app

    def _guard(self, route: Route) -> Handler:
        async def guarded(request: web.Request) -> web.StreamResponse:
            token_info = None
            try:
                self._check_host_and_origin(request)
                token_info = self._authenticate(request, route.auth_style)
                _check_connection_limit(token_info)
            except Refused as error:
                self._gateway.note_refusal(token_info, f"{route.method} {route.path}", error)
                return self._with_cors(request, _refusal(route.auth_style, error))
            self._pending.admit(request.transport)
            return self._with_cors(request, await _serve(route, request, token_info))

        return guarded

    def _admit(self, route: OpenRoute) -> Handler:
        async def admitted(request: web.Request) -> web.StreamResponse:
            try:
                self._check_host_and_origin(request)
                return await route.handler(request)
            except Refused as error:
                refusal = self._throttled(error) if error.code == Code.UNAUTHENTICATED else error
                self._gateway.note_refusal(None, f"{route.method} {route.path}", refusal)
                return _refusal(AuthStyle(), refusal)

        return admitted

    def _check_host_and_origin(self, request: web.Request) -> None:
        """Refuse other sites. Any page can reach loopback, by its address or by DNS rebinding."""
        host = request.host.lower()
        origin = request.headers.get("Origin")
        if not self._hosts & {host, re.sub(r":\d+\Z", "", host)}:
            cause = f"The Host {host[:100]!r} is not in allowed_hosts. Add it in csp.toml."
            raise Refused(cause, Code.FORBIDDEN)
        if origin is not None and origin.lower() not in self._own_origins(request) | self._origins:
            cause = f"The Origin {origin[:100]!r} is not in allowed_origins. Add it in csp.toml."
            raise Refused(cause, Code.FORBIDDEN)

    def _authenticate(self, request: web.Request, auth_style: AuthStyle) -> TokenInfo:
        """Find the caller's token. One that a person chose is guessable, so is void over TLS."""
        shown = auth_style.token(request) or _proof_in_handshake(request)
        token_info = self._gateway.tokens.find(shown) or self._proofs.redeem(shown)
        if token_info and not (token_info.is_chosen and request.secure):
            return token_info
        raise self._throttled(self._gateway.connections.no_such_token())

    def _throttled(self, failure: Refused) -> Refused:
        """Limit failed attempts, and never valid ones, since callers may share an address."""
        wait = self._failures.take(time.monotonic())
        if wait:
            return Limited(f"Too many failed attempts. {failure}", wait, FAILED_ATTEMPTS)
        return failure

    def _own_origins(self, request: web.Request) -> set[str]:
        """Return the dashboard's origins. A tunnel may have replaced the page's Host."""
        return {f"{scheme}://{request.host.lower()}" for scheme in ("http", "https")} | self._public

    async def _preflight(self, request: web.Request) -> web.StreamResponse:
        return self._with_cors(request, web.Response(status=204, headers=_PREFLIGHT))

    def _with_cors(self, request: web.Request, answer: web.StreamResponse) -> web.StreamResponse:
        origin = request.headers.get("Origin", "")
        if origin.lower() in self._origins and not answer.prepared:
            answer.headers.update({"Access-Control-Allow-Origin": origin, "Vary": "Origin"})
        return answer


def _check_connection_limit(token_info: TokenInfo) -> None:
    if token_info.connections >= MAX_CONNECTIONS:
        raise Limited(f"A token can have {MAX_CONNECTIONS} connections at once. Close some.", 1)


async def _serve(route: Route, request: web.Request, token_info: TokenInfo) -> web.StreamResponse:
    token_info.connections += 1
    try:
        if (request.content_length or 0) > MAX_REQUEST_BYTES:  # without waiting for all of it
            raise web.HTTPRequestEntityTooLarge(MAX_REQUEST_BYTES, request.content_length or 0)
        return await route.handler(request, token_info)
    except Refused as error:
        return _refusal(route.auth_style, error)
    except web.HTTPRequestEntityTooLarge:
        too_large = Refused(f"A request can have {MAX_REQUEST_BYTES:,} bytes at most.")
        return web.json_response(route.auth_style.refusal(too_large), status=413)
    finally:
        token_info.connections -= 1


def _refusal(auth_style: AuthStyle, error: Refused) -> web.Response:
    status = _STATUS.get(error.code, 400)
    headers = {"WWW-Authenticate": "Bearer"} if error.is_auth_failure else {}
    if isinstance(error, Limited):
        headers["Retry-After"] = str(error.retry_after)
    return web.json_response(auth_style.refusal(error), status=status, headers=headers)
