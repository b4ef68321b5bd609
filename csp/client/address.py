"""Where a gateway is, and how to connect to it: on loopback, by TLS, or through a Unix socket."""

from __future__ import annotations

import socket

from csp.parsing import addresses
from csp.storage.home import RoomHome

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ssl

UNIX = "unix:"
SILENCE_SECONDS = 5  # on a link to another machine, before asking whether it still holds
_PROBES = 3


class Address:
    """A gateway's URL, taken apart for connecting."""

    def __init__(self, url: str, certificate: str | None = None) -> None:
        """With a `certificate`, as PEM, that one alone is trusted, under any name."""
        self.path = url.removeprefix(UNIX) if url.startswith(UNIX) else None
        self.url = "http://localhost" if self.path else url
        self.authority = self.url.partition("://")[2]
        host, self.port = addresses.split(self.url)
        self.host = host.strip("[]")
        self._certificate = certificate

    @classmethod
    def of(cls, room: RoomHome) -> Address | None:
        if membership := room.membership():
            return cls(membership.url, membership.certificate)
        return cls(url) if (url := room.url()) else None

    def tls(self) -> ssl.SSLContext | None:
        if not self.url.startswith("https:"):
            return None
        from csp.system import tls

        if self._certificate:
            return tls.trusting_only(self._certificate)
        return tls.trusting_the_system()

    def connect(self) -> socket.socket:
        tls = self.tls()
        if self.path or (self.host == "127.0.0.1" and not tls):  # a look-up would import a codec
            connection = socket.socket(socket.AF_UNIX if self.path else socket.AF_INET)
            try:
                connection.settimeout(SILENCE_SECONDS * _PROBES)
                connection.connect(self.path or (self.host, self.port))
            except OSError:
                connection.close()
                raise
            return connection
        try:
            connection = socket.create_connection((self.host, self.port), SILENCE_SECONDS)
            for option in _keep_alive_options():
                connection.setsockopt(*option)
            return tls.wrap_socket(connection, server_hostname=self.host) if tls else connection
        except TimeoutError:  # to a caller, that would mean a call that is slow
            raise ConnectionError(f"{self.authority} is unreachable") from None


def _keep_alive_options() -> list[tuple[int, int, int]]:
    """Return the socket options by which a call that waits learns that its connection is gone."""
    seconds = dict.fromkeys(("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL"), SILENCE_SECONDS)
    tcp_options = [
        (socket.IPPROTO_TCP, getattr(socket, name), value)
        for name, value in (seconds | {"TCP_KEEPCNT": _PROBES}).items()
        if hasattr(socket, name)  # Linux and macOS name the first differently
    ]
    return [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1), *tcp_options]
