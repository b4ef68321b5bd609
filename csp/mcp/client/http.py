"""MCP over streamable HTTP: the SDK's transport, with its failures put into words."""

import contextlib
import re
from collections.abc import AsyncIterator, Mapping
from typing import Any
from urllib.parse import urlsplit

import httpx2
from mcp.client.streamable_http import MCP_SESSION_ID, streamable_http_client

from csp.mcp.client.results import MAX_WIRE_BYTES
from csp.protocol.errors import CspError
from csp.system import proxies

_CONNECT_SECONDS = 15
_DELETE_SECONDS = 2


class _Rejected(httpx2.RequestError):
    """The SDK hands an error of this family to the one request that met it."""


class _SessionLost(_Rejected):
    pass


class _LimitedBody(httpx2.AsyncByteStream):
    def __init__(self, body: httpx2.AsyncByteStream) -> None:
        self._body = body

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._body:
            size += len(chunk)
            if size > MAX_WIRE_BYTES:
                raise _Rejected(f"The server sent a message of over {MAX_WIRE_BYTES >> 20} MiB.")
            yield chunk

    async def aclose(self) -> None:
        await self._body.aclose()


@contextlib.asynccontextmanager
async def transport(url: str, headers: Mapping[str, str]) -> AsyncIterator[tuple[Any, Any]]:
    for name, value in headers.items():
        if not re.fullmatch(r"[\t -~]*", value.strip()):  # the library's error would quote it
            raise CspError(f"The header {name} must be one line of ASCII. Check its key.")
    client = httpx2.AsyncClient(
        headers={name: value.strip() for name, value in headers.items()},
        timeout=httpx2.Timeout(_CONNECT_SECONDS, read=None),  # each request has its own deadline
        transport=httpx2.AsyncHTTPTransport(proxy=proxy_for(url)),
        event_hooks={
            "request": [_shorten_delete_timeout],
            "response": [_check_status, _limit_size],
        },
    )
    connecting = streamable_http_client(
        url, http_client=client, max_sse_event_size=MAX_WIRE_BYTES, keep_open_on_network_error=True
    )
    async with client, connecting as streams:
        yield streams


def proxy_for(url: str) -> str | None:
    """Return the proxy to go through. There is none for plain http, which a proxy could read."""
    return proxies.for_url(url) if urlsplit(url).scheme == "https" else None


def lost_session(error: BaseException) -> bool:
    return isinstance(error.__cause__, _SessionLost)


def explain(error: BaseException | None) -> str | None:
    match error:
        case _Rejected():
            return str(error)
        case httpx2.ConnectError() | httpx2.ConnectTimeout() | httpx2.ProxyError():
            return f"The server cannot be reached: {str(error) or 'it does not answer'}."
        case httpx2.RequestError():
            return f"The connection broke ({type(error).__name__}). A call may have taken effect."
    return None


async def _shorten_delete_timeout(request: httpx2.Request) -> None:
    if request.method == "DELETE":
        request.extensions["timeout"] = httpx2.Timeout(_DELETE_SECONDS).as_dict()


async def _check_status(response: httpx2.Response) -> None:
    """Raise an error that names the HTTP status, which the SDK's own would not."""
    request = response.request
    status = response.status_code
    if request.method != "POST":
        return
    answer = f"The server answered HTTP {status} {response.reason_phrase}."
    # The specification says 404. Many servers follow an example that says 400.
    if status in (400, 404) and MCP_SESSION_ID in request.headers:
        raise _SessionLost("The session had expired, so nothing was done. Call again.")
    if status in (401, 403):
        raise _Rejected(f"{answer} Check its `headers` and their keys.")
    if status in (429, 502, 503, 504):
        raise _Rejected(answer)


async def _limit_size(response: httpx2.Response) -> None:
    """Bound the size of a body. The SDK bounds only the events of a stream."""
    is_of_events = response.headers.get("Content-Type", "").lower().startswith("text/event-stream")
    if not is_of_events and isinstance(response.stream, httpx2.AsyncByteStream):
        response.stream = _LimitedBody(response.stream)
