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
    method: str
    path: str
    handler: Guarded
    dialect: AuthStyle = AuthStyle()


class OpenRoute(NamedTuple):
    """Needs no token: it serves the dashboard's own files, or lets someone sign in."""

    method: str
    path: str
    handler: Handler


class AuthGuard:
    def __init__(
        self,
        gateway: Gateway,
        lobby: PendingConnections,
        proofs: BrowserProofs,
        hosts: Collection[str],
        origins: Collection[str],
    ) -> None:
        self._gateway, self._lobby = gateway, lobby
        self._proofs = proofs
        self._public = {gateway.endpoint.url} if gateway.endpoint.url else set()
        self._hosts = {*LOOPBACK, *hosts, *(url.partition("://")[2] for url in self._public)}
        self._origins = set(origins)
        self._failures = TokenBucket(_FAILURES_A_MINUTE)

    def application(self, routes: Collection[Route | OpenRoute]) -> web.Application:
        """No route can be served but through the door. Of two alike, the first counts."""
        app = web.Application(client_max_size=MAX_REQUEST_BYTES)
        for route in {(r.method, r.path): r for r in reversed(list(routes))}.values():
            guarded = self._guard(route) if isinstance(route, Route) else self._admit(route)
            app.router.add_route(route.method, route.path, guarded)
        app.router.add_route("OPTIONS", "/rpc", self._preflight)
        return app

    def _guard(self, route: Route) -> Handler:
        async def guarded(request: web.Request) -> web.StreamResponse:
            grant, what = None, f"{route.method} {route.path}"
            try:
                self._check_provenance(request)
                grant = self._authenticate(request, route.dialect)
                _check_room_for(grant)
            except Refused as error:
                self._gateway.note_refusal(grant, what, error)
                return self._for_its_page(request, _refusal(route.dialect, error))
            self._lobby.admit(request.transport)
            return self._for_its_page(request, await _serve(route, request, grant))

        return guarded

    def _admit(self, route: OpenRoute) -> Handler:
        async def admitted(request: web.Request) -> web.StreamResponse:
            try:
                self._check_provenance(request)
                return await route.handler(request)
            except Refused as error:
                refusal = self._throttled(error) if error.code == Code.UNAUTHENTICATED else error
                self._gateway.note_refusal(None, f"{route.method} {route.path}", refusal)
                return _refusal(AuthStyle(), refusal)

        return admitted

    def _check_provenance(self, request: web.Request) -> None:
        """Any web page can reach loopback, by its address or under a name rebound to it."""
        host, origin = request.host.lower(), request.headers.get("Origin")
        if not self._hosts & {host, re.sub(r":\d+\Z", "", host)}:
            raise Refused(
                f"The Host {host[:100]!r} is not in allowed_hosts. Add it in csp.toml.",
                Code.FORBIDDEN,
            )
        if origin is not None and origin.lower() not in self._own(request) | self._origins:
            raise Refused(
                f"The Origin {origin[:100]!r} is not in allowed_origins. Add it in csp.toml.",
                Code.FORBIDDEN,
            )

    def _authenticate(self, request: web.Request, dialect: AuthStyle) -> TokenInfo:
        """A token that a person chose may be easy to guess, so it is void on the TLS port."""
        shown = dialect.token(request) or _proof_in_handshake(request)
        grant = self._gateway.tokens.find(shown) or self._proofs.redeem(shown)
        if grant and not (grant.is_chosen and request.secure):
            return grant
        raise self._throttled(self._gateway.connections.no_such_token())

    def _throttled(self, failure: Refused) -> Refused:
        """Only failures are throttled: callers may share an address, and none may be locked out."""
        wait = self._failures.take(time.monotonic())
        if wait:
            return Limited(f"Too many failed attempts. {failure}", wait, FAILED_ATTEMPTS)
        return failure

    def _own(self, request: web.Request) -> set[str]:
        """A tunnel may have put another Host in place of the page's."""
        return {f"{scheme}://{request.host.lower()}" for scheme in ("http", "https")} | self._public

    async def _preflight(self, request: web.Request) -> web.StreamResponse:
        return self._for_its_page(request, web.Response(status=204, headers=_PREFLIGHT))

    def _for_its_page(self, request: web.Request, answer: web.StreamResponse) -> web.StreamResponse:
        origin = request.headers.get("Origin", "")
        if origin.lower() in self._origins and not answer.prepared:
            answer.headers.update({"Access-Control-Allow-Origin": origin, "Vary": "Origin"})
        return answer


def _check_room_for(grant: TokenInfo) -> None:
    if grant.connections >= MAX_CONNECTIONS:
        raise Limited(f"A token can have {MAX_CONNECTIONS} connections at once. Close some.", 1)


async def _serve(route: Route, request: web.Request, grant: TokenInfo) -> web.StreamResponse:
    grant.connections += 1
    try:
        if (request.content_length or 0) > MAX_REQUEST_BYTES:  # without waiting for all of it
            raise web.HTTPRequestEntityTooLarge(MAX_REQUEST_BYTES, request.content_length or 0)
        return await route.handler(request, grant)
    except Refused as error:
        return _refusal(route.dialect, error)
    except web.HTTPRequestEntityTooLarge:
        too_large = Refused(f"A request can have {MAX_REQUEST_BYTES:,} bytes at most.")
        return web.json_response(route.dialect.refusal(too_large), status=413)
    finally:
        grant.connections -= 1


def _refusal(dialect: AuthStyle, error: Refused) -> web.Response:
    status = _STATUS.get(error.code, 400)
    headers = {"WWW-Authenticate": "Bearer"} if error.is_of_the_token else {}
    if isinstance(error, Limited):
        headers["Retry-After"] = str(error.retry_after)
    return web.json_response(dialect.refusal(error), status=status, headers=headers)
