"""Synced messages a second to 8 subscribers."""

import asyncio
import time
import uuid
from functools import partial

import orjson

from tests.support.sandbox import PATIENCE
from tools.bench.client import connector
from tools.bench.figure import Baseline, Figure, Target
from tools.bench.sampling import medians
from tools.bench.stage import Stage, program

SUBSCRIBERS = SENDERS = 8


def measure(effort):
    with Stage() as stage:
        stage.gateway()
        bare_url = stage.start(*program("bare_gateway", "bare.jsonl")).stdout.readline().strip()
        for work, window, target in (
            ("8 senders that await each answer", 1, Target("at least", 0.6)),
            ("8 senders with 32 calls in flight each", 32, None),
        ):
            rate = partial(_rate, token=stage.owner_token, each=effort.of(256), window=window)
            ours, bare = medians(effort.of(5), partial(rate, stage.url), partial(rate, bare_url))
            baseline = Baseline("a bare aiohttp loop", bare)
            yield Figure(f"Synced messages to 8 subscribers, {work}", ours, "/s", baseline, target)


def _rate(url, **load):
    return asyncio.run(asyncio.wait_for(_exchange(url, **load), PATIENCE))


async def _exchange(url, token, each, window):
    """Time from the first call until the last subscriber has the last message."""
    keys = [[uuid.uuid4().hex for _ in range(each)] for _ in range(SENDERS)]
    async with connector(url) as connect:
        senders = [await connect(token) for _ in range(SENDERS)]
        subscribers = [await connect(token) for _ in range(SUBSCRIBERS)]
        head = (await senders[0].call("journal.wait"))["seq"]
        for subscriber in subscribers:
            await subscriber.call("journal.subscribe", after=head)
        started = time.perf_counter()
        async with asyncio.TaskGroup() as group:
            heard = [group.create_task(_listen(s, SENDERS * each)) for s in subscribers]
            for sender, its_keys in zip(senders, keys, strict=True):
                group.create_task(_send(sender, its_keys, window))
        seconds = time.perf_counter() - started
    sent = sorted(_content(key) for its_keys in keys for key in its_keys)
    for frames in heard:
        records = [orjson.loads(frame)["params"] for frame in frames.result()]
        assert [record["seq"] for record in records] == [*range(head + 1, head + 1 + len(sent))]
        assert sorted(record["content"] for record in records) == sent
    return len(sent) / seconds


def _content(key):
    return f"{key} ".ljust(100, "x")


async def _send(client, keys, window):
    for index, key in enumerate(keys):
        if index >= window:
            await client.result()
        await client.request("message.send", content=_content(key), key=key)
    for _ in keys[:window]:
        await client.result()


async def _listen(client, count):
    """The frames are parsed later, off the clock."""
    return [await client.socket.receive_str() for _ in range(count)]
