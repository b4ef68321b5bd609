"""The addresses at which a room may be offered to others. A token never crosses a network bare."""

import re

LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
HOST = r"(?:[a-z0-9._-]+|\[[0-9a-f:]+\])(?::[0-9]+)?"

_USUAL_PORTS = {"http": 80, "https": 443}


def check_url(text: str) -> str:
    """Return it as a browser would write its origin. Raises ValueError."""
    scheme, _, authority = text.lower().removesuffix("/").partition("://")
    if scheme not in _USUAL_PORTS or not re.fullmatch(HOST, authority):
        raise ValueError('write an address such as "https://box.example.net:8766", with no path')
    host, port = split(f"{scheme}://{authority}")
    if not 0 < port < 2**16:
        raise ValueError(f"{port} is no port")
    if scheme == "http" and host not in LOOPBACK:
        raise ValueError("plain http:// is for loopback alone. Use https://")
    return f"{scheme}://{host}" + (f":{port}" if port != _USUAL_PORTS[scheme] else "")


def split(url: str) -> tuple[str, int]:
    """Return the host, an IPv6 one in its brackets, and the port."""
    scheme, _, authority = url.partition("://")
    host, colon, port = authority.rpartition(":")
    return (host, int(port)) if colon and port.isdigit() else (authority, _USUAL_PORTS[scheme])
