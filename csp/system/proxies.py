"""Decide whether a request goes through the user's proxy. One to loopback never does."""

from collections.abc import Mapping

from csp.parsing.addresses import is_loopback

_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1", "0.0.0.0")


def for_url(url: str) -> str | None:
    """Return the URL of the proxy that the user has set for this address, if there is one."""
    from urllib import parse, request  # every command loads this module, and few make requests

    target = parse.urlsplit(url)
    host = target.hostname or ""
    if is_loopback(host):
        return None
    known = request.getproxies()
    proxy = known.get(target.scheme) or known.get("all")
    authority = target.netloc.rpartition("@")[2]
    if not proxy or request.proxy_bypass(authority) or request.proxy_bypass(host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def mention(proxy: str | None) -> str:
    """Return a sentence for an error that names the proxy, without its login. Empty for none."""
    if not proxy:
        return ""
    scheme, _, rest = proxy.partition("://")
    address = rest.rpartition("@")[2].rstrip("/")
    return f" Requests use the proxy {scheme}://{address}. To skip it, add the host to NO_PROXY."


def exempting_loopback(environment: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that keep other programs from sending loopback requests to a proxy.

    Agents, their hooks and their commands call the gateway and local models with clients of their
    own, and most clients make no exception for loopback.
    """
    if not any(environment.get(name) or environment.get(name.upper()) for name in _PROXY_VARIABLES):
        return {}
    changes = {}
    for name, other in (("no_proxy", "NO_PROXY"), ("NO_PROXY", "no_proxy")):
        listed = environment.get(name) or environment.get(other) or ""
        hosts = listed.replace(",", " ").split()
        missing = [host for host in _LOOPBACK_HOSTS if host not in hosts]
        changes[name] = listed if hosts == ["*"] else ",".join([*hosts, *missing])
    return changes
