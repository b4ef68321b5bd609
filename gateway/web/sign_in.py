"""Trade a link's code for a token or a browser's sign-in, and give that up again."""

import contextlib
import functools

from aiohttp import web
from pydantic import ValidationError

from csp.gateway.auth import scopes
from csp.gateway.auth.browser_proofs import BrowserProofs
from csp.gateway.auth.tokens import BrowserKey, TokenInfo
from csp.gateway.gateway import Gateway
from csp.gateway.http.auth_guard import OpenRoute, Route
from csp.gateway.room.seats import roster
from csp.protocol.access import Challenge, CreateLink, CreateToken, RedeemLink, SignInResult
from csp.protocol.errors import Code, Refused
from csp.protocol.model import describe
from csp.protocol.names import HUMAN
from csp.protocol.records import Notice

_SIGNED_IN_SECONDS = 30 * 86_400
_DEVICES = ("iPhone", "iPad", "Android", "CrOS", "Macintosh", "Windows", "Linux")
_MAX_BODY_BYTES = 4096  # anyone may send one
_NOT_CACHED = {"Cache-Control": "no-store"}


def routes(gateway: Gateway, proofs: BrowserProofs) -> list[Route | OpenRoute]:
    return [
        OpenRoute("GET", "/enter", functools.partial(_challenge, gateway, proofs)),
        OpenRoute("POST", "/enter", functools.partial(_sign_in, gateway)),
        Route("POST", "/leave", functools.partial(_sign_out, gateway)),
    ]


async def _challenge(gateway: Gateway, proofs: BrowserProofs, request: web.Request) -> web.Response:
    challenge = Challenge(room=gateway.home.name, challenge=proofs.challenge())
    answer = web.json_response(challenge.model_dump(), headers=_NOT_CACHED)
    _retire_cookie(gateway, request, answer)
    return answer


def _retire_cookie(gateway: Gateway, request: web.Request, answer: web.Response) -> None:
    """Void a token that an earlier release left in a cookie, since other servers were sent it."""
    name = f"csp_{gateway.home.name}"
    if name in request.cookies:
        token_info = gateway.tokens.find(request.cookies[name])
        if token_info and token_info.expires:
            gateway.connections.revoke(token_info)
        answer.del_cookie(name)


async def _sign_in(gateway: Gateway, request: web.Request) -> web.Response:
    body = await _read(request)
    if body.cookie:
        raise Refused(
            "CSP sets no cookie, since every server on this host would be sent it. "
            "Leave `cookie` out, and send the token in the Authorization header."
        )
    browser = None if body.public_key is None else _browser_key(gateway, request, body.public_key)
    if (wanted := gateway.links.redeem(body.code)) is None:
        cause = "That link was used already, or has expired. Ask for a new one."
        raise Refused(cause, Code.UNAUTHENTICATED)
    if wanted.role == "agent" and browser:
        raise Refused("That link was for `csp join`, and is now used up. Ask for a new one.")
    made = await _admit(gateway, wanted, _device(request), browser)
    shown = made.model_dump(exclude={"token"} if browser else None)
    return web.json_response(shown, headers=_NOT_CACHED)


def _browser_key(gateway: Gateway, request: web.Request, public_key: str) -> BrowserKey:
    from csp.gateway.auth import signatures

    try:
        signatures.read_public_key(public_key)
    except ValueError:
        raise Refused("public_key is not a P-256 key in hex.", Code.INVALID_PARAMS) from None
    # A tunnel leads to the port on loopback, so that is the address which it depends on.
    address = gateway.endpoint.url if request.secure and gateway.endpoint.url else gateway.url
    return BrowserKey(public_key=public_key, address=address)


def _device(request: web.Request) -> str:
    """Name the kind of device, which is enough to tell a lost phone's token from a laptop's."""
    agent = request.headers.get("User-Agent", "")
    return next((device for device in _DEVICES if device in agent), "")


async def _read(request: web.Request) -> RedeemLink:
    try:
        body = await request.clone(client_max_size=_MAX_BODY_BYTES).read()
        return RedeemLink.model_validate_json(body)
    except web.HTTPRequestEntityTooLarge:
        raise Refused(f"This request can have {_MAX_BODY_BYTES:,} bytes at most.") from None
    except ValidationError as error:
        raise Refused(describe(error), Code.INVALID_PARAMS) from None


async def _admit(
    gateway: Gateway, wanted: CreateLink, device: str, browser: BrowserKey | None
) -> SignInResult:
    if wanted.role == "agent":
        seat = roster.add_invited(gateway.room, wanted.name)
        gateway.connections.evict(seat)  # whoever was invited before must not come back
    else:
        seat = roster.add_guest(gateway.room, CreateToken(role=wanted.role, name=wanted.name))
    if seat.role == "owner" and seat.id != HUMAN:
        gateway.room.emit(Notice(text=f"{seat.id} joined by invitation, as an owner."))
    gateway.hub.publish()
    await gateway.hub.synced()
    detail = f"signed in by a link, as {seat.role}"
    with gateway.auditor.recording("allowed", seat.id, "POST /enter", detail):
        if wanted.role == "agent":  # it lasts as long as the seat, as any sidecar's does
            token_id = seat.id
            token = gateway.tokens.of(seat.id)
        else:
            expires = gateway.room.clock() + _SIGNED_IN_SECONDS
            allowed = scopes.for_link(seat.role)
            token_id, token = gateway.tokens.issue(seat.id, allowed, expires, device, browser)
    return SignInResult(
        room=gateway.home.name, seat=seat.id, role=seat.role, token=token, id=token_id
    )


async def _sign_out(gateway: Gateway, request: web.Request, token_info: TokenInfo) -> web.Response:
    if token_info.expires is None:
        raise Refused("That token did not come from a link. Use `csp token revoke`.")
    gateway.connections.revoke(token_info)
    with contextlib.suppress(Refused):  # a full disk must not keep a token alive
        gateway.auditor.allowed("allowed", token_info.id, "POST /leave", "signed out")
    return web.Response(status=204)
