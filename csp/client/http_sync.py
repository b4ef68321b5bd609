"""Calls on a bare socket, with only the standard library.

Agents run `csp send` often, and even `http.client` takes longer to import than the call does.
"""

from __future__ import annotations

import json
import socket
import time

from csp.client import retries
from csp.client.address import Address
from csp.protocol.errors import Code, Refused, Unreachable
from csp.storage.home import RoomHome

TYPE_CHECKING = False  # importing `typing` would take a tenth of a command's time
if TYPE_CHECKING:
    from typing import Any

ANSWER_SECONDS = 30.0


class NoAnswer(ConnectionError):
    """The request was sent, and no whole answer came."""


def call(
    room: RoomHome,
    method: str,
    params: dict[str, Any] | None = None,
    timeout: float | None = ANSWER_SECONDS,
) -> Any:
    """Return the result, even across a gateway's restart. A slow call raises TimeoutError."""
    rule = retries.Retries(room, method, params or {}, retries.RESTART_SECONDS)
    while True:
        try:
            return _attempt(room, rpc(method, params), timeout, room.token())
        except Unreachable as error:
            rule.check(error)
        if not room.is_open():
            raise retries.RoomClosed(room)
        time.sleep(retries.PAUSE_SECONDS)


def call_once(
    room: RoomHome,
    method: str,
    params: dict[str, Any] | None = None,
    timeout: float | None = ANSWER_SECONDS,
    token: str | None = None,
) -> Any:
    try:
        return _attempt(room, rpc(method, params), timeout, token or room.token())
    except Unreachable as error:
        retries.Retries(room, method, params or {}, seconds=0).check(error)
        raise


def _attempt(room: RoomHome, request: object, timeout: float | None, token: str) -> Any:
    address = Address.of(room)
    try:
        if not (address and token):
            raise ConnectionError("it is not running")
        return post(address, "/rpc", token, request, timeout)["result"]
    except Refused as error:
        if error.is_auth_failure and room.is_elsewhere:
            raise Refused(retries.token_refused(room), Code.UNAUTHENTICATED) from None
        raise
    except NoAnswer as error:
        raise retries.cut_off(room) from error
    except (OSError, ValueError, KeyError, TypeError) as error:
        if _is_slow(error):
            raise
        raise retries.unreachable(room, error) from None


def post(address: Address, path: str, token: str, body: object, timeout: float | None) -> Any:
    with address.connect() as connection:
        return exchange(connection, request_for(address, path, token, body), timeout)


def exchange(connection: socket.socket, request: bytes, timeout: float | None) -> Any:
    connection.settimeout(timeout)
    connection.sendall(request)
    try:
        with connection.makefile("rb") as stream:
            head, _, answer = stream.read().partition(b"\r\n\r\n")
        return _parse_body(head.partition(b"\r\n")[0][9:100].decode(errors="replace"), answer)
    except (OSError, ValueError) as error:
        if _is_slow(error):
            raise
        raise NoAnswer(str(error)) from None


def _is_slow(error: Exception) -> bool:
    """Whether the caller's own time ran out. With an errno, it is the link that timed out."""
    return isinstance(error, TimeoutError) and error.errno is None


def rpc(method: str, params: dict[str, Any] | None) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}


def request_for(address: Address, path: str, token: str, body: object) -> bytes:
    text = json.dumps(body)
    return (
        f"POST {path} HTTP/1.0\r\nHost: {address.authority}\r\n"
        f"Authorization: Bearer {token}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(text)}\r\n\r\n{text}"
    ).encode()


def _parse_body(status: str, body: bytes) -> Any:
    """Return a response's JSON. Raises ValueError if it was cut off, or is not a gateway's."""
    if status.startswith("204"):
        return None
    try:
        response = json.loads(body)
        if "error" in response:
            error = response["error"]
            cause = error["data"]["cause"] if "data" in error else ""
            raise Refused(error["message"], error["code"], cause)
    except (ValueError, TypeError, KeyError):
        raise ValueError(f"HTTP {status}, not from a gateway" if body else "it hung up") from None
    return response
