"""JSON-RPC 2.0 over the method table: parse, authorise, validate, handle, sync, answer."""

from typing import Any

import orjson
import structlog
from pydantic import ValidationError

from csp.gateway.handlers import HANDLERS, Call
from csp.gateway.hub import Hub, Session
from csp.gateway.state import Seat
from csp.protocol.errors import Code, CspError, Refused
from csp.protocol.methods import METHODS, Method
from csp.protocol.model import describe, keys_of
from csp.protocol.names import did_you_mean

Json = dict[str, Any]

log = structlog.get_logger()


async def answer(hub: Hub, session: Session, frame: bytes | str) -> bytes | None:
    """Return the response to a request or a batch. Notifications get none."""
    try:
        body = orjson.loads(frame)
    except orjson.JSONDecodeError as error:
        return orjson.dumps(failure(None, Refused(f"Not JSON: {error}", Code.PARSE_ERROR)))
    if not (isinstance(body, list) and body):
        response = await _answer_one(hub, session, body)
        return orjson.dumps(response) if response else None
    responses = [r for request in body if (r := await _answer_one(hub, session, request))]
    return orjson.dumps(responses) if responses else None


def failure(request_id: object, error: Refused) -> Json:
    details = {"code": int(error.code), "message": str(error)}
    return {"jsonrpc": "2.0", "id": request_id, "error": details}


def notification(method: str, params: bytes) -> bytes:
    return b'{"jsonrpc":"2.0","method":"%s","params":%s}' % (method.encode(), params)


async def _answer_one(hub: Hub, session: Session, request: Any) -> Json | None:
    if not _is_request(request):
        expected = 'A request is an object with "jsonrpc": "2.0" and a "method".'
        return failure(None, Refused(expected, Code.INVALID_REQUEST))
    request_id = request.get("id")
    try:
        result = await _call(hub, session, request["method"], request.get("params") or {})
        response = {"jsonrpc": "2.0", "id": request_id, "result": result}
    except Refused as error:
        response = failure(request_id, error)
    except CspError as error:  # such as a user's file that cannot be read
        response = failure(request_id, Refused(str(error)))
    except Exception:
        log.exception("call failed", method=request["method"])
        bug = Refused("The gateway failed: its log has the details.", Code.INTERNAL_ERROR)
        response = failure(request_id, bug)
    return response if "id" in request else None


def _is_request(request: Any) -> bool:
    return (
        isinstance(request, dict)
        and request.get("jsonrpc") == "2.0"
        and isinstance(request.get("method"), str)
        and isinstance(request.get("params", {}), dict | list)
        and type(request.get("id")) in (str, int, float, type(None))
    )


async def _call(hub: Hub, session: Session, name: str, raw_params: object) -> orjson.Fragment:
    seat = hub.caller(session)
    method = METHODS.get(name)
    if method is None:
        hint = did_you_mean(name[:100], METHODS)
        raise Refused(f"There is no method {name[:100]!r}.{hint}", Code.METHOD_NOT_FOUND)
    _authorise(hub, session, seat, method)
    try:
        params = method.params.model_validate(raw_params, strict=True)
    except ValidationError as error:
        raise Refused(describe(error, keys_of(method.params)), Code.INVALID_PARAMS) from None
    result = await HANDLERS[name](Call(hub, hub.room, session, seat), params)
    hub.publish()
    await hub.synced()
    return orjson.Fragment(result.model_dump_json())


def _authorise(hub: Hub, session: Session, seat: Seat, method: Method[Any, Any]) -> None:
    if seat.role not in method.roles:
        allowed = " or ".join(sorted(method.roles))
        raise Refused(
            f"{method.name} needs the role {allowed}, and {seat.id} has the role {seat.role}.",
            Code.FORBIDDEN,
        )
    if method.channel == "stream" and session.notify is None:
        raise Refused(f"{method.name} streams, so call it over a WebSocket.")
    if method.channel == "sidecar" and hub.sidecars.get(seat.id) is not session:
        raise Refused(f"Only the sidecar of {seat.id} can call {method.name}.", Code.FORBIDDEN)
