"""What a scoped token may do: methods by name or as `family.*`, and keys as `key:NAME`."""

from collections.abc import Collection

from csp.protocol.access import Credentials, LoginLink
from csp.protocol.errors import Refused
from csp.protocol.methods import BY_LINK, GET_KEY, METHODS
from csp.protocol.names import did_you_mean, key_name
from csp.protocol.seats import Role

_KEY = "key:"
# A token that could fetch another would have no bounds. A key needs a scope that names it.
_SCOPABLE = [
    method.name
    for method in METHODS.values()
    if method.result not in (Credentials, LoginLink) and method is not GET_KEY
]


def for_link(role: Role) -> list[str]:
    allowed = (method for method in METHODS.values() if BY_LINK in method.traits)
    return sorted(method.name for method in allowed if role in method.roles)


def expand(scopes: Collection[str], role: Role) -> list[str]:
    """Spell out each family, so that a token gains nothing from a later release's methods."""
    expanded = set()
    for scope in scopes:
        names = [n for n in _names(scope) if n not in METHODS or role in METHODS[n].roles]
        if not names:
            raise Refused(f"The role {role} cannot use {scope.lower()}. Choose another role.")
        expanded.update(names)
    return sorted(expanded)


def for_key(name: str) -> str:
    return _KEY + key_name(name).upper()


def allow(scopes: Collection[str] | None, method: str) -> bool:
    if method == GET_KEY.name:
        return any(scope.startswith(_KEY) for scope in scopes or ())
    return scopes is None or method in scopes


def _names(scope: str) -> list[str]:
    wanted = scope.lower()
    if wanted.startswith(_KEY):
        return [for_key(scope[len(_KEY) :])]
    found = [name for name in _SCOPABLE if wanted in (name, name.partition(".")[0] + ".*")]
    if found:
        return found
    if wanted in METHODS:
        hint = "Name the key: key:NAME." if wanted == GET_KEY.name else "It hands out tokens."
        raise Refused(f"{wanted} cannot be a scope. {hint}")
    raise Refused(
        f"{scope!r} is not a scope: write a method, a family such as message.*, or key:NAME."
        + did_you_mean(wanted, _SCOPABLE)
    )
