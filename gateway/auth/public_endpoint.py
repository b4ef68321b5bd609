"""How other machines reach the gateway, if the settings ask for that: by TLS, or by a tunnel."""

import contextlib
import os
import socket
import ssl
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from csp.config.csp_toml import Config, Remote
from csp.storage import files
from csp.storage.home import RoomHome


class PublicEndpoint(NamedTuple):
    url: str | None = None
    tls: tuple[socket.socket, ssl.SSLContext] | None = None
    pin: str | None = None
    problem: str = ""  # why there is no way in, though one was asked for


@contextlib.contextmanager
def opened(home: RoomHome, config: Config, port: int) -> Iterator[PublicEndpoint]:
    """Open the way in from other machines. `port` is the gateway's on loopback.

    All rooms share the user's settings, so a port that is taken must not keep a room from opening.
    """
    endpoint = _listen(home, config.remote) if config.remote.listen else _tunnel(config, port)
    if endpoint.url is None:
        home.public_url_file.unlink(missing_ok=True)
    elif files.read_if_present(home.public_url_file) != endpoint.url:
        files.write_private(home.public_url_file, endpoint.url)
    with endpoint.tls[0] if endpoint.tls else contextlib.nullcontext():
        yield endpoint


def _tunnel(config: Config, port: int) -> PublicEndpoint:
    if config.remote.url and config.port not in (0, port):
        return _closed(f"{config.remote.url} leads to port {config.port}, which was taken")
    return PublicEndpoint(config.remote.url or None)


def _listen(home: RoomHome, remote: Remote) -> PublicEndpoint:
    from csp.gateway.auth import certificates  # few rooms need it, and it is slow to import

    host, port = remote.address
    if remote.certificate:
        key = Path(remote.key).expanduser() if remote.key else None
        identity = certificates.load(Path(remote.certificate).expanduser(), key)
    else:
        identity = certificates.own(home.certificate, urlsplit(remote.url).hostname or host)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        return _closed(f"it cannot listen on {remote.listen} ({os.strerror(error.errno or 0)})")
    url = remote.url or f"https://{remote.listen}"
    return PublicEndpoint(url, (listener, identity.context), identity.pin)


def _closed(cause: str) -> PublicEndpoint:
    hint = "Change that in csp.toml, then run `csp down` and `csp up`."
    return PublicEndpoint(problem=f"Other machines cannot reach this room: {cause}. {hint}")
