"""What a scoped token may do: methods by name or as `family.*`, and keys as `key:NAME`."""

from collections.abc import Collection

from csp.protocol.errors import Refused
from csp.protocol.links import LoginLink
from csp.protocol.methods import GET_KEY, METHODS, Credentials
from csp.protocol.names import did_you_mean, key_name
from csp.protocol.records import Role

_KEY = "key:"
# A token that could fetch another would have no bounds. A key needs a scope that names it.
_SCOPABLE = [
    method.name
    for method in METHODS.values()
    if method.result not in (Credentials, LoginLink) and method is not GET_KEY
]
# What a link's holder may call. A phone is easily lost, so this is only what a face needs.
_BY_LINK = """
    rpc.discover caller.get room.status room.watch room.list room.continue room.clear
    journal.subscribe journal.wait timeline.list timeline.follow conversation.list
    line.enter line.complete message.send message.ask message.get message.list message.retry
    mode.list run.start run.list run.get run.end turn.next seat.configure seat.force seat.restart
    terminal.peek terminal.grant approval.list approval.decide rule.list rule.revoke
    tool.list usage.get budget.set context.get seat.choose search.query
    reply.follow memory.add memory.list memory.forget skill.list
    goal.create goal.list goal.get goal.start goal.pause goal.resume goal.cancel
"""


def of_a_link(role: Role) -> list[str]:
    return sorted(name for name in _BY_LINK.split() if role in METHODS[name].roles)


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
        cure = "Name the key: key:NAME." if wanted == GET_KEY.name else "It hands out tokens."
        raise Refused(f"{wanted} cannot be a scope. {cure}")
    raise Refused(
        f"{scope!r} is no scope: write a method, a family such as message.*, or key:NAME."
        + did_you_mean(wanted, _SCOPABLE)
    )
