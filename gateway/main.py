"""Start a room's gateway, and stop it cleanly."""

import asyncio
import contextlib
import functools
import resource
import signal
import socket
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

import structlog
from aiohttp import web

from csp.config.csp_toml import Config
from csp.gateway import web as browsers
from csp.gateway.auth.browser_proofs import BrowserProofs
from csp.gateway.extensions import FOLDS
from csp.gateway.http import public_endpoint
from csp.gateway.http.auth_guard import AuthGuard, Route
from csp.gateway.http.pending_connections import PendingConnections
from csp.gateway.http.public_endpoint import PublicEndpoint
from csp.gateway.http.server import Server
from csp.gateway.hub import Hub
from csp.gateway.journal.writer import JournalWriter
from csp.gateway.triggers import webhooks
from csp.protocol.errors import CspError, Refused
from csp.protocol.records import Notice
from csp.protocol.text import one_line
from csp.storage import files
from csp.storage.home import RoomHome
from csp.system import liveness
from csp.system.tasks import start_task

Adapter = Callable[[Hub, Config], Awaitable[list[Route]]]  # serves further routes

_REFUSING_SECONDS = {True: 0.01, False: 2.0}  # by whether the start's own records were stored
_OPEN_FILES = 10_240  # the most that macOS allows

log = structlog.get_logger()


def run(
    home: RoomHome,
    config: Config,
    standby: bool,
    announce: Callable[[str], None],
    adapter: Adapter | None = None,
) -> None:
    """Serve until a signal. With `standby`, first wait for any running gateway to end."""
    if not standby and files.is_locked(home.gateway_lock):
        raise CspError(f"Room {home.name} has a gateway already. `csp down` stops it.")
    _allow_many_connections()
    # Listening comes first: clients then queue up behind a replay instead of being refused.
    with (
        files.lock(home.gateway_lock),
        _listen(home, config.port) as listener,
        public_endpoint.opened(home, config, listener.getsockname()[1]) as way_in,
    ):
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        if files.read_if_present(home.url_file) != url:  # a full disk must not stop a restart
            files.write_private(home.url_file, url)
        on_ready = functools.cache(lambda: announce(url))
        # When the disk fails, memory is ahead of it, and only a replay mends that.
        while not asyncio.run(_serve(home, config, url, listener.dup(), way_in, on_ready, adapter)):
            pass
        home.url_file.unlink(missing_ok=True)


async def _serve(
    home: RoomHome,
    config: Config,
    url: str,
    listener: socket.socket,
    way_in: PublicEndpoint,
    on_ready: Callable[[], None],
    adapter: Adapter | None,
) -> bool:
    """Return True once told to stop, or False once the disk has failed."""
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    hub = _open(home, config, url, way_in)
    writing = start_task(hub.journal.keep_writing())
    proofs = BrowserProofs(hub.tokens, {url, way_in.url or url}, time.monotonic)
    routes = [
        *(await adapter(hub, config) if adapter else []),
        *Server(hub, config.timeouts.heartbeat).routes(),
        *webhooks.routes(hub),
        *browsers.routes(hub, proofs, config.timeouts.heartbeat),
    ]
    lobby = PendingConnections(config.timeouts.start)
    runner = web.AppRunner(
        AuthGuard(hub, lobby, proofs, config.allowed_hosts, config.allowed_origins).application(
            routes
        ),
        access_log=None,
        handler_cancellation=True,
        shutdown_timeout=0.1,
    )
    await runner.setup()
    has_started = await _is_stored(hub)
    await web.SockSite(runner, listener).start()
    assert runner.server
    accepting = way_in.tls and start_task(lobby.serve(*way_in.tls, runner.server))
    log.info("listening", url=url, seq=hub.journal.head)
    on_ready()

    hub.triggers.start()
    living = start_task(_give_signs_of_life(hub))
    stopping = start_task(stop.wait())
    await asyncio.wait([writing, stopping], return_when=asyncio.FIRST_COMPLETED)
    if writing.done():  # meanwhile every call is refused, with the cause
        log.error("cannot write the journal", cause=writing.result())
        await asyncio.wait([stopping], timeout=_REFUSING_SECONDS[has_started])
    living.cancel()
    if accepting:
        accepting.cancel()
    hub.triggers.stop()
    await runner.cleanup()
    await hub.tools.close()
    await hub.finder.close()
    await _is_stored(hub)
    hub.auditor.close()
    hub.journal.close()
    return stop.is_set()


async def _give_signs_of_life(hub: Hub) -> None:
    """They begin only after the replay, so that a large journal is not taken for a hang."""

    def post_notices() -> None:
        for text in liveness.take_notices(hub.home):
            hub.room.emit(Notice(text=one_line(text, 500)))
            hub.publish()

    with liveness.SignOfLife(hub.home, liveness.GATEWAY) as sign:
        await sign.keep_giving(post_notices)


async def _is_stored(hub: Hub) -> bool:
    try:
        await hub.synced()
    except Refused:
        return False
    return True


def _open(home: RoomHome, config: Config, url: str, way_in: PublicEndpoint) -> Hub:
    journal, replayed = JournalWriter.open(home.journal, FOLDS)
    hub = Hub(home, config, url, way_in, replayed.state, journal)
    if replayed.torn:
        aside = home.journal.with_suffix(".torn")
        hub.room.emit(Notice(text=f"The journal's last line was cut short. It is kept in {aside}."))
    if way_in.problem:
        hub.room.emit(Notice(text=way_in.problem))
    hub.publish()
    return hub


def _allow_many_connections() -> None:
    """Else one token's connections could use up the 256 descriptors that macOS starts with."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _listen(home: RoomHome, preferred: int) -> socket.socket:
    """Keep the address across a restart; else take the preferred port; else any.

    That last one is tried again the next time, since a browser is signed in at one address.
    """
    spare_port_file = home.path / "spare-port"
    for port in filter(None, [_port_in(home.url_file), preferred, _port_in(spare_port_file)]):
        with contextlib.suppress(OSError):
            return socket.create_server(("127.0.0.1", port))
    listener = socket.create_server(("127.0.0.1", 0))
    with contextlib.suppress(OSError):
        files.write_private(spare_port_file, str(listener.getsockname()[1]))
    return listener


def _port_in(file: Path) -> int:
    """Return the port with which the file ends, or 0."""
    digits = (files.read_if_present(file) or "").rpartition(":")[2]
    return int(digits) if digits.isdecimal() and int(digits) < 2**16 else 0
