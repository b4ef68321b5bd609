"""Typed calls over HTTP: a `Method` and its params go in, and its result comes out."""

import json
from typing import Any

from csp.client import http_sync, retries
from csp.client.address import SILENCE_SECONDS, Address, keep_alive_options
from csp.client.http_sync import ANSWER_SECONDS
from csp.protocol.errors import Unreachable
from csp.protocol.methods import Method, P, R
from csp.storage.home import RoomHome


def call(
    room: RoomHome,
    method: Method[P, R],
    params: P | None = None,
    timeout: float | None = ANSWER_SECONDS,
) -> R:
    """Return the result, even across a gateway's restart. A slow call raises TimeoutError."""
    return method.result.model_validate(http_sync.call(room, method.name, _dump(params), timeout))


def call_once(
    room: RoomHome,
    method: Method[P, R],
    params: P | None = None,
    timeout: float | None = ANSWER_SECONDS,
    token: str | None = None,
) -> R:
    """Make one attempt, for a caller that has something else to do if no gateway answers."""
    result = http_sync.call_once(room, method.name, _dump(params), timeout, token)
    return method.result.model_validate(result)


async def call_async(room: RoomHome, method: Method[P, R], params: P, token: str) -> R:
    """Make a call that may take long. It has its own connection, so a cancel ends it there too."""
    import asyncio  # most commands never load it

    fields = _dump(params)
    rule = retries.Retries(room, method.name, fields, retries.RESTART_SECONDS, is_long=True)
    while room.is_open():
        try:
            result = await _post(room, token, http_sync.rpc(method.name, fields))
            return method.result.model_validate(result)
        except Unreachable as error:
            rule.check(error)
        await asyncio.sleep(retries.PAUSE_SECONDS)
    raise retries.RoomClosed(room)


async def _post(room: RoomHome, token: str, request: dict[str, Any]) -> Any:
    import httpx2

    cause = "it is unreachable" if room.is_elsewhere else "it is not running"
    address = Address.of(room)
    if address is None:
        raise retries.unreachable(room, cause)
    transport = httpx2.AsyncHTTPTransport(
        verify=address.tls() or False,  # without TLS, no authorities need to be loaded
        uds=address.path,
        socket_options=None if address.path else keep_alive_options(),
    )
    # Without `trust_env`, no proxy is used, so the token goes to the gateway alone.
    async with httpx2.AsyncClient(transport=transport, trust_env=False) as client:
        try:
            response = await client.post(
                f"{address.url}/rpc",
                content=json.dumps(request),
                headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
                timeout=httpx2.Timeout(None, connect=SILENCE_SECONDS),
            )
            status = f"{response.status_code} {response.reason_phrase}"
            return http_sync.parse_body(status, response.content)["result"]
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.LocalProtocolError):
            raise retries.unreachable(room, cause) from None
        except (httpx2.RequestError, OSError, ValueError) as error:
            raise retries.cut_off(room) from error


def _dump(params: P | None) -> dict[str, Any]:
    """Leave out what was not set, so that a gateway from before an upgrade can take the call."""
    return params.model_dump(exclude_unset=True) if params else {}
