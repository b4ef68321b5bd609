"""JSON-RPC 2.0's envelopes. What leaves here is well formed, and within the limits."""

from typing import Any

import orjson

from csp.protocol.errors import Code, FieldError, Refused
from csp.protocol.limits import MAX_BATCH, MAX_NESTING, MAX_VALUES

Json = dict[str, Any]

_TOO_DEEP = f"A request can be nested {MAX_NESTING} levels deep at most."


def parse(frame: bytes | str) -> Any:
    try:
        body = orjson.loads(frame)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg:  # the parser's own limit
            raise Refused(_TOO_DEEP, Code.INVALID_REQUEST) from None
        raise Refused(f"Not JSON: {error}", Code.PARSE_ERROR) from None
    if isinstance(body, list) and len(body) > MAX_BATCH:
        raise Refused(f"A batch can have {MAX_BATCH} requests at most.", Code.INVALID_REQUEST)
    _check_size(body)
    return body


def check_request(request: Any) -> None:
    if not (
        isinstance(request, dict)
        and request.get("jsonrpc") == "2.0"
        and isinstance(request.get("method"), str)
        and isinstance(request.get("params", {}), dict | list)
        and type(request.get("id")) in (str, int, float, type(None))
    ):
        expected = 'A request is an object with "jsonrpc": "2.0" and a "method".'
        raise Refused(expected, Code.INVALID_REQUEST)


def failure(request_id: object, error: Refused) -> Json:
    details: Json = {"code": int(error.code), "message": str(error)}
    if error.cause:
        details["data"] = {"cause": error.cause}
    if isinstance(error, FieldError):
        details["data"] |= {"field": error.field, "problem": error.problem}
    return {"jsonrpc": "2.0", "id": request_id, "error": details}


def notification(method: str, params: bytes) -> bytes:
    return b'{"jsonrpc":"2.0","method":"%s","params":%s}' % (method.encode(), params)


def _check_size(body: Any) -> None:
    level = [body]
    values = 0
    for _ in range(MAX_NESTING + 1):
        inner: list[Any] = []
        for value in level:
            if type(value) is dict:
                inner += value.values()
            elif type(value) is list:
                inner += value
        if not inner:
            return
        level = inner
        values += len(inner)
        if values > MAX_VALUES:
            raise Refused(
                f"A request can contain {MAX_VALUES:,} values at most.", Code.INVALID_REQUEST
            )
    raise Refused(_TOO_DEEP, Code.INVALID_REQUEST)
