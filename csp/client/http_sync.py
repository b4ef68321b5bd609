"""One call over HTTP. Agents run `csp send` often, so even `http.client` is too slow to import."""

from __future__ import annotations

import json
import time

from csp.client.address import Address
from csp.protocol.errors import Code, CspError, Refused, Unreachable
from csp.protocol.names import did_you_mean
from csp.storage.home import RoomHome

TYPE_CHECKING = False  # importing `typing` would take a tenth of a command's time
if TYPE_CHECKING:
    from typing import Any

_ANSWER_SECONDS = 30.0
RESTART_SECONDS = 10.0


class RoomClosed(CspError):
    def __init__(self, room: RoomHome) -> None:
        others = [] if room.project() else [other.name for other in RoomHome.every()]
        hint = did_you_mean(room.name, others)
        super().__init__(f"Room {room.name} is not open.{hint} `csp up` opens it.")


class CutOff(Unreachable):
    """The connection ended after the request was sent, so the call may have taken effect."""


class _NoAnswer(ConnectionError):
    """The request was sent, and no whole answer came."""


def call(
    room: RoomHome,
    method: str,
    params: dict[str, Any] | None = None,
    timeout: float | None = _ANSWER_SECONDS,
) -> Any:
    """Return the result, waiting out a restart of the gateway. Raises TimeoutError if it is slow.

    A call that was cut off is made again only if that can do no harm. Otherwise it raises CutOff.
    """
    deadline = None
    while True:
        try:
            return call_once(room, method, params, timeout)
        except CutOff:
            raise
        except Unreachable:
            if not room.is_open():
                raise RoomClosed(room) from None
            # From the first failure, since a gateway that hung has kept the call waiting.
            deadline = deadline or time.monotonic() + RESTART_SECONDS
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def call_once(
    room: RoomHome,
    method: str,
    params: dict[str, Any] | None = None,
    timeout: float | None = _ANSWER_SECONDS,
    token: str | None = None,
) -> Any:
    address, token = Address.of(room), token or room.token()
    try:
        if not (address and token):
            raise ConnectionError("it is not running")
        return post(address, "/rpc", token, rpc(method, params), timeout)["result"]
    except Refused as error:
        if error.is_of_the_token and room.is_elsewhere:
            raise Refused(shut_out(room), Code.UNAUTHENTICATED) from None
        raise
    except _NoAnswer as error:
        from csp.protocol.methods import METHODS  # slow to load, and only this failure needs it

        if method in METHODS and METHODS[method].is_repeatable(params or {}):
            raise unreachable(room, error) from None
        raise cut_off(room) from None
    except (OSError, ValueError, KeyError, TypeError) as error:
        if _is_slow(error):
            raise
        raise unreachable(room, error) from None


def post(address: Address, path: str, token: str, body: object, timeout: float | None) -> Any:
    with address.connect() as connection:
        connection.settimeout(timeout)
        connection.sendall(request_for(address, path, token, body))
        try:
            with connection.makefile("rb") as stream:
                return body_of(stream.read())
        except (OSError, ValueError) as error:
            if _is_slow(error):
                raise
            raise _NoAnswer(str(error)) from None


def _is_slow(error: Exception) -> bool:
    """Whether the caller's own time ran out. With an errno, it is the link that timed out."""
    return isinstance(error, TimeoutError) and error.errno is None


def shut_out(room: RoomHome) -> str:
    return f"Room {room.name} no longer knows this token. Ask for a new invitation."


def unreachable(room: RoomHome, cause: object) -> Unreachable:
    return Unreachable(
        f"The gateway of room {room.name} does not answer ({cause}). Try `csp doctor`."
    )


def cut_off(room: RoomHome) -> CutOff:
    return CutOff(
        f"The gateway of room {room.name} went away during the call, which may have taken effect. "
        "Look at the room before you try again."
    )


def rpc(method: str, params: dict[str, Any] | None) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}


def request_for(address: Address, path: str, token: str, body: object) -> bytes:
    text = json.dumps(body)
    return (
        f"POST {path} HTTP/1.0\r\nHost: {address.authority}\r\n"
        f"Authorization: Bearer {token}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(text)}\r\n\r\n{text}"
    ).encode()


def body_of(answer: bytes) -> Any:
    """Raises ValueError if it was cut off, or is not a gateway's."""
    head, _, body = answer.partition(b"\r\n\r\n")
    if head[9:12] == b"204":
        return None
    try:
        response = json.loads(body)
        if "error" in response:
            raise Refused(response["error"]["message"], response["error"]["code"])
    except (ValueError, TypeError, KeyError):
        status = head.partition(b"\r\n")[0][9:100].decode(errors="replace")
        raise ValueError(
            f"HTTP {status}, in no gateway's words" if body else "it hung up"
        ) from None
    return response
