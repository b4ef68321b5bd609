"""Tokens, links and keys."""

import asyncio
import contextlib

from csp.gateway.auth import scopes
from csp.gateway.auth.tokens import TokenInfo
from csp.gateway.room.seats import roster
from csp.gateway.rpc.handlers.registry import Call, handles
from csp.protocol import access, methods
from csp.protocol.errors import Code, Refused
from csp.protocol.model import Nothing
from csp.protocol.names import did_you_mean
from csp.security import vault
from csp.security.invitation import Invitation


@handles(methods.CREATE_TOKEN)
async def _create_token(call: Call, params: access.CreateToken) -> access.Credentials:
    scoped = params.scopes and scopes.expand(params.scopes, params.role)
    seat = roster.add_guest(call.room, params)
    tokens = call.gateway.tokens
    token_id, token = tokens.issue(seat.id, scoped) if scoped else (seat.id, tokens.of(seat.id))
    try:
        reach = ", ".join(scoped or ["all of its role"])
        call.audit(f"{token_id}, {seat.role}: {reach}")
    except Refused:
        tokens.revoke(tokens.named(token_id) if scoped else None)
        raise
    return access.Credentials(seat=seat.id, id=token_id, token=token)


@handles(methods.LIST_TOKENS)
async def _list_tokens(call: Call, _: Nothing) -> access.Tokens:
    return access.Tokens(tokens=[_token_view(call, each) for each in call.gateway.tokens.all()])


@handles(methods.REVOKE_TOKEN)
async def _revoke_token(call: Call, params: access.OneToken) -> access.Tokens:
    tokens = call.gateway.tokens
    if (token_info := tokens.named(params.id.lower())) is None:
        hint = did_you_mean(params.id, (other.id for other in tokens.all()))
        raise Refused(f"No token has that id.{hint} `csp token list` shows the ids.")
    if call.room.seat(token_info.seat).wakeable:
        raise Refused(f"A sidecar needs that token. `csp remove {token_info.seat}` revokes it.")
    call.gateway.connections.revoke(token_info)
    with contextlib.suppress(Refused):  # a full disk must not keep a token alive
        call.audit(token_info.id)
    return access.Tokens(tokens=[_token_view(call, token_info)])


@handles(methods.CREATE_LINK)
async def _create_link(call: Call, params: access.CreateLink) -> access.LoginLink:
    if params.role == "agent":
        seat = roster.invited_name(call.room, params.name)
    else:
        seat = roster.guest_name(call.room, access.CreateToken(role=params.role, name=params.name))
    call.audit(f"{seat}, {params.role}")
    code, login = call.gateway.links.issue(params, seat)
    endpoint = call.gateway.endpoint
    expires = call.room.timestamp(login.expires)
    url = str(Invitation(endpoint.url or call.gateway.url, code, endpoint.pin))
    return access.LoginLink(url=url, seat=seat, expires=expires)


@handles(methods.GET_CALLER)
async def _get_caller(call: Call, _: Nothing) -> access.Caller:
    seat = call.seat
    allowed = [name for name, method in methods.METHODS.items() if call.may_call(method)]
    return access.Caller(room=call.gateway.home.name, seat=seat.id, role=seat.role, methods=allowed)


@handles(methods.GET_KEY)
async def _get_key(call: Call, params: access.OneKey) -> access.Secret:
    token_info = call.session.token_info
    if (scope := scopes.for_key(params.name)) not in (token_info.scopes or ()):
        cause = f"The token {token_info.id} does not have the scope {scope}."
        raise Refused(f"{cause} See `csp token --help`.", Code.FORBIDDEN)
    value = await asyncio.to_thread(vault.get, params.name)
    call.audit(params.name, "secret")
    return access.Secret(name=params.name, value=value)


def _token_view(call: Call, token_info: TokenInfo) -> access.TokenView:
    return access.TokenView(
        id=token_info.id,
        seat=token_info.seat,
        role=call.room.seat(token_info.seat).role,
        scopes=None if token_info.scopes is None else list(token_info.scopes),
        created=token_info.created,
        expires=call.room.timestamp(token_info.expires) if token_info.expires else None,
        device=token_info.device,
        connections=token_info.connections,
    )
