"""The way of every call: authorise, validate, mask, handle, sync, answer."""

import contextlib
import functools
import time
from typing import Any

import orjson

from csp.gateway.auth import scopes
from csp.gateway.connections import Session
from csp.gateway.gateway import Gateway
from csp.gateway.rpc import json_rpc
from csp.gateway.rpc.handlers import HANDLERS, Call
from csp.gateway.state.room_state import Seat
from csp.protocol.errors import Code, CspError, Refused
from csp.protocol.methods import METHODS, Method, P, R, Trait
from csp.protocol.names import did_you_mean
from csp.storage.logs import log

_NEEDS_NO_SPACE = Trait.READ_ONLY | Trait.STREAMS | Trait.ON_FULL_DISK


async def answer(gateway: Gateway, session: Session, frame: bytes | str) -> bytes | None:
    """Return the response to a request or a batch. Notifications get none."""
    try:
        body = json_rpc.parse(frame)
    except Refused as error:
        gateway.note_refusal(session.token_info, "a request", error)
        return orjson.dumps(json_rpc.failure(None, error))
    if not (isinstance(body, list) and body):
        response = await _answer_one(gateway, session, body)
        return orjson.dumps(response) if response else None
    responses = [r for request in body if (r := await _answer_one(gateway, session, request))]
    return orjson.dumps(responses) if responses else None


async def call(gateway: Gateway, session: Session, method: Method[P, R], params: object) -> R:
    """Return the result once all that it changed is on disk. Raises only `Refused`."""
    started = time.perf_counter()
    try:
        mask = await gateway.masking.mask()
        seat = authorise(gateway, session, method)
        if not method.traits & _NEEDS_NO_SPACE:
            gateway.journal.check_space()
        checked = mask.model(method.parse_params(params))
        pass_on = functools.partial(call, gateway, session)
        with contextlib.ExitStack() as until_stored:
            context = Call(gateway, gateway.room, session, seat, method, pass_on, until_stored)
            try:
                result: R = await HANDLERS[method.name](context, checked)
            finally:
                gateway.hub.publish()
            await gateway.hub.readable()
    except Refused as error:
        gateway.note_refusal(session.token_info, method.name, error)
        raise
    except (CspError, OSError) as error:  # such as a user's file that cannot be read
        raise Refused(str(error)) from None
    except Exception:
        log.exception("call failed", method=method.name)
        raise Refused("The gateway failed: its log has the details.", Code.INTERNAL_ERROR) from None
    gateway.metrics.calls.labels(method.name).observe(time.perf_counter() - started)
    return result


def authorise(gateway: Gateway, session: Session, method: Method[Any, Any]) -> Seat:
    """Return the caller's seat, if its role, its scopes and its connection allow the call."""
    token_info = session.token_info
    seat = gateway.connections.caller(token_info)
    if seat.role not in method.roles:
        allowed = " or ".join(sorted(method.roles))
        cause = f"{method.name} needs the role {allowed}, and {seat.id} has the role {seat.role}."
        raise Refused(cause, Code.FORBIDDEN)
    if not scopes.allow(token_info.scopes, method.name):
        cause = f"The token {token_info.id} has no scope for {method.name}."
        raise Refused(f"{cause} `csp token --scope` makes one.", Code.FORBIDDEN)
    if Trait.STREAMS in method.traits and session.notify is None:
        raise Refused(f"{method.name} streams, so call it over a WebSocket.")
    if Trait.ATTACHED in method.traits and gateway.connections.sidecars.get(seat.id) is not session:
        raise Refused(f"Only the sidecar of {seat.id} can call {method.name}.", Code.FORBIDDEN)
    return seat


async def _answer_one(gateway: Gateway, session: Session, request: Any) -> json_rpc.Json | None:
    try:
        json_rpc.check_request(request)
    except Refused as error:
        return json_rpc.failure(None, error)
    try:
        method = _method(request["method"])
        result = await call(gateway, session, method, request.get("params") or {})
    except Refused as error:
        return json_rpc.failure(request["id"], error) if "id" in request else None
    if "id" not in request:
        return None
    fragment = orjson.Fragment(result.model_dump_json())
    return {"jsonrpc": "2.0", "id": request["id"], "result": fragment}


def _method(name: str) -> Method[Any, Any]:
    if name not in METHODS:
        hint = did_you_mean(name[:100], METHODS)
        raise Refused(f"There is no method {name[:100]!r}.{hint}", Code.METHOD_NOT_FOUND)
    return METHODS[name]
