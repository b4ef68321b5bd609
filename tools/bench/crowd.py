"""64 seats in one room, with a subscriber that never reads."""

import asyncio
import os
import time
import uuid

from tests.support.sandbox import PATIENCE
from tools.bench.client import connector
from tools.bench.figure import Baseline, Figure, Target
from tools.bench.sampling import percentile
from tools.bench.stage import Stage, resident_mib

REPLY_BYTES = 32_000  # so that what the subscriber leaves unread is far more than sockets buffer


def measure(effort):
    seats, messages = effort.of(64), effort.of(20)
    waits, memory, unread = _hold(seats, messages, stalls=True)
    free_waits, free_memory, _ = _hold(seats, messages, stalls=False)
    yield Figure(
        f"{seats} seats and a stalled subscriber: a message reaches all and is answered, p50",
        percentile(waits, 50),
        "ms",
        Baseline("without the subscriber", percentile(free_waits, 50)),
    )
    yield Figure(
        f"The same: gateway memory, with {unread / 1e6:.0f} MB unread and no message lost",
        memory,
        "MiB",
        Baseline("without the subscriber", free_memory),
        Target("at most", 1.1),
    )


def _hold(seats, messages, stalls):
    with Stage() as stage:
        # No ping, or the gateway would free itself of the subscriber by cutting it off.
        stage.configure("[timeouts]\nheartbeat = 3600")
        gateway = stage.gateway()
        waits, memory = asyncio.run(_converse(stage, gateway.pid, seats, messages, stalls))
        return waits, memory, stage.room.journal.stat().st_size


async def _converse(stage, gateway_pid, count, messages, stalls):
    async with connector(stage.url) as connect:
        owner = await connect(stage.owner_token)
        if stalls:
            stalled = await connect(stage.owner_token)
            await stalled.call("journal.subscribe")
        seats = [await _Seat.join(owner, connect, f"seat{number}") for number in range(count)]
        sent, waits = [], []
        for _ in range(messages):
            started, text = time.perf_counter(), f"Question {uuid.uuid4().hex}?"
            sent.append((await owner.call("message.send", content=text))["seq"])
            async with asyncio.timeout(PATIENCE):
                await asyncio.gather(*(seat.answer(text) for seat in seats))
            waits.append(1000 * (time.perf_counter() - started))
        memory = resident_mib(gateway_pid)
        assert all(seat.received == sent for seat in seats)
        for seq in sent:
            marks = (await owner.call("message.get", seq=seq))["message"]["deliveries"]
            assert list(marks.values()) == ["answered"] * count
        return waits, memory


class _Seat:
    """Makes a sidecar's calls, with no program behind it."""

    def __init__(self, client):
        self.received = []
        self._client, self._roster = client, None

    @classmethod
    async def join(cls, owner, connect, name):
        client = await connect((await owner.call("seat.add", name=name, profile="any"))["token"])
        await client.call("sidecar.attach", sidecar=name, pid=os.getpid())
        await client.call("sidecar.report", state="idle")
        return cls(client)

    async def answer(self, expected):
        call, prompt = self._client.call, None
        while not prompt:
            if (await self._client.notification())["version"]:
                prompt = (await call("sidecar.claim", roster=self._roster))["prompt"]
        assert expected in prompt["text"]
        messages, self._roster = prompt["messages"], prompt["roster"]
        self.received += messages
        await call("sidecar.report", state="busy")
        await call("sidecar.progress", messages=messages, state="submitted")
        key, reply = uuid.uuid4().hex, "word " * (REPLY_BYTES // 5)
        await call("sidecar.reply", key=key, reply=reply, source="hook", messages=messages)
        await call("sidecar.report", state="idle")
