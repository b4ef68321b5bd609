"""The least that a gateway can do: append, sync in groups, answer, and fan out.

usage: bare_gateway.py JOURNAL

It has no tokens, validation, routing or state. It prints its address once it listens.
"""

import asyncio
import fcntl
import os
import socket
import sys

import orjson
from aiohttp import WSMsgType, web


class BareGateway:
    def __init__(self, path):
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._subscribers = []
        self._pending = []  # (sender's socket, request id, seq, line)
        self._has_pending = asyncio.Event()
        self._seq = 0

    async def converse(self, request):
        peer = web.WebSocketResponse(compress=False)
        await peer.prepare(request)
        async for frame in peer:
            call = orjson.loads(frame.data)
            if call["method"] == "message.send":
                self._seq += 1
                line = orjson.dumps({"seq": self._seq, **call["params"]})
                self._pending.append((peer, call["id"], self._seq, line))
                self._has_pending.set()
            else:
                if call["method"] == "journal.subscribe":
                    self._subscribers.append(peer)
                await _answer(peer, call["id"], self._seq)
        if peer in self._subscribers:
            self._subscribers.remove(peer)
        return peer

    async def keep_committing(self):
        while await self._has_pending.wait():
            self._has_pending.clear()
            group, self._pending = self._pending, []
            await asyncio.to_thread(self._store, b"".join(line + b"\n" for *_, line in group))
            for sender, request_id, seq, line in group:
                await _answer(sender, request_id, seq)
                frame = b'{"jsonrpc":"2.0","method":"record","params":%s}' % line
                for subscriber in self._subscribers:
                    await subscriber.send_frame(frame, WSMsgType.TEXT)

    def _store(self, data):
        os.write(self._file, data)
        if sys.platform == "darwin":
            fcntl.fcntl(self._file, fcntl.F_FULLFSYNC)
        else:
            os.fdatasync(self._file)


async def _answer(peer, request_id, seq):
    response = {"jsonrpc": "2.0", "id": request_id, "result": {"seq": seq}}
    await peer.send_frame(orjson.dumps(response), WSMsgType.TEXT)


async def main(path):
    gateway, application = BareGateway(path), web.Application()
    application.router.add_get("/rpc", gateway.converse)
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    listener = socket.create_server(("127.0.0.1", 0))
    await web.SockSite(runner, listener).start()
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    await gateway.keep_committing()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
