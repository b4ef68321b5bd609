"""Typed calls over HTTP: a `Method` and its params go in, and its result comes out."""

from typing import Any

from csp.client import http_sync
from csp.client.http_sync import ANSWER_SECONDS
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
    from csp.client import http_async  # most commands never load asyncio

    result = await http_async.call(room, method.name, _dump(params), token)
    return method.result.model_validate(result)


def _dump(params: P | None) -> dict[str, Any]:
    """Leave out what was not set, so that a gateway from before an upgrade can take the call."""
    return params.model_dump(exclude_unset=True) if params else {}
