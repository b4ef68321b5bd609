"""A long call reaches a room on another machine, and only the one that was joined."""

import asyncio
import contextlib
import tempfile

import pytest
from aiohttp import web

from csp.client import retries, rpc
from csp.gateway.auth import certificates
from csp.protocol import methods
from csp.protocol.errors import Unreachable
from csp.protocol.rooms import After
from csp.storage.home import Membership, RoomHome
from tests.support.sandbox import PATIENCE


async def answer(request):
    assert request.headers["Authorization"] == "Bearer token"
    return web.json_response({"result": {"seq": 7}})


@contextlib.asynccontextmanager
async def serving(handler, site, *address, **options):
    """Yield the address at which `handler` takes calls."""
    application = web.Application()
    application.router.add_post("/rpc", handler)
    runner = web.AppRunner(application, handler_cancellation=True)
    await runner.setup()
    try:
        await site(runner, *address, **options).start()
        yield runner.addresses[0]
    finally:
        await runner.cleanup()


def call_at(url, certificate=None):
    room = RoomHome.create()
    room.become_member(Membership(url, "ann", "agent", certificate))
    return rpc.call_async(room, methods.WAIT, After(), "token")


def new_certificate(path):
    """Return a server's TLS context, and its certificate as PEM."""
    context = certificates.own(path, "elsewhere.invalid").context
    return context, path.read_text().partition("-----BEGIN PRIVATE")[0]


async def test_a_long_call_goes_through_a_unix_socket():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
        async with serving(answer, web.UnixSite, f"{folder}/room") as path:
            assert (await call_at(f"unix:{path}")).seq == 7


async def test_a_long_call_trusts_the_pinned_certificate_under_any_name(tmp_path):
    context, pinned = new_certificate(tmp_path / "room.pem")
    async with serving(answer, web.TCPSite, "127.0.0.1", 0, ssl_context=context) as (_, port):
        assert (await call_at(f"https://127.0.0.1:{port}", pinned)).seq == 7


async def test_a_long_call_trusts_only_the_pinned_certificate(tmp_path, monkeypatch):
    monkeypatch.setattr(retries, "RESTART_SECONDS", 0)
    context, _ = new_certificate(tmp_path / "other.pem")
    _, pinned = new_certificate(tmp_path / "room.pem")
    async with serving(answer, web.TCPSite, "127.0.0.1", 0, ssl_context=context) as (_, port):
        with pytest.raises(Unreachable, match="unreachable"):
            await call_at(f"https://127.0.0.1:{port}", pinned)


async def test_cancelling_it_ends_it_in_the_gateway():
    begun = asyncio.Event()
    ended = asyncio.Event()

    async def wait_for_ever(_):
        begun.set()
        try:
            await asyncio.Future()
        finally:
            ended.set()

    async with (
        serving(wait_for_ever, web.TCPSite, "127.0.0.1", 0) as (_, port),
        asyncio.timeout(PATIENCE),
    ):
        call = asyncio.create_task(call_at(f"http://127.0.0.1:{port}"))
        await begun.wait()
        call.cancel()
        await ended.wait()
