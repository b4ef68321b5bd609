"""The addresses at which a room may be offered to others. A token never crosses a network bare."""

import re
import socket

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
        raise ValueError(f"{port} is not a valid port")
    if scheme == "http" and host not in LOOPBACK:
        raise ValueError("plain http:// is allowed only for localhost. Use https://")
    return f"{scheme}://{host}" + (f":{port}" if port != _USUAL_PORTS[scheme] else "")


def is_loopback(host: str) -> bool:
    """Whether a connection to this host stays on the machine, however the host is written.

    That is also true of 0.0.0.0, which servers print as their address and users then copy.
    """
    import ipaddress  # `csp send` has no use for it

    name = host.lower().strip("[]").removesuffix(".")
    if name == "localhost" or name.endswith(".localhost"):
        return True
    try:
        address = ipaddress.ip_address(name if ":" in name else socket.inet_aton(name))
    except (OSError, ValueError):
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def split(url: str) -> tuple[str, int]:
    """Return the host, an IPv6 one in its brackets, and the port."""
    scheme, _, authority = url.partition("://")
    host, colon, port = authority.rpartition(":")
    return (host, int(port)) if colon and port.isdigit() else (authority, _USUAL_PORTS[scheme])
