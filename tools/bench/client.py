"""A JSON-RPC client that does as little as it can, since its own cost would flatter a ratio."""

import contextlib
import itertools
from collections import deque

import aiohttp
import orjson


class Client:
    def __init__(self, socket):
        self.socket = socket
        self._notifications = deque()  # those that came while a call was being answered
        self._ids = itertools.count(1)

    async def request(self, method, **params):
        """Make a call without waiting for its result."""
        body = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        await self.socket.send_frame(orjson.dumps(body), aiohttp.WSMsgType.TEXT)

    async def result(self):
        while "method" in (body := await self._receive()):
            self._notifications.append(body["params"])
        assert "error" not in body, body
        return body["result"]

    async def call(self, method, **params):
        await self.request(method, **params)
        return await self.result()

    async def notification(self):
        if not self._notifications:
            return (await self._receive())["params"]
        return self._notifications.popleft()

    async def _receive(self):
        return orjson.loads(await self.socket.receive_str())


@contextlib.asynccontextmanager
async def connector(url):
    """Yield a function that opens one more client with a given token."""
    unlimited = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(url, connector=unlimited) as session:

        async def connect(token):
            headers = {"Authorization": f"Bearer {token}"}
            return Client(await session.ws_connect("/rpc", headers=headers, max_msg_size=0))

        yield connect
