"""Load a class that CSP or an installed package offers as an entry point."""

from collections.abc import Mapping
from importlib import metadata
from typing import Any

from csp.protocol.errors import CspError


def load(group: str, name: str, base: type, built_in: Mapping[str, str]) -> Any:
    """Import only that entry point, and return it. It must be a subclass of `base`.

    CSP's own are given in `built_in`. Its installed metadata can be older than its code, as in a
    clone after `git pull`, and an open room must still be able to restart a seat.
    """
    installed = () if name in built_in else metadata.entry_points(group=group)
    offered = {**{entry.name: entry.value for entry in installed}, **built_in}
    if name not in offered:
        known = ", ".join(sorted(offered))
        raise CspError(f"No package offers {name!r} in {group}. Installed: {known}.")
    entry = metadata.EntryPoint(name, offered[name], group)
    try:
        loaded = entry.load()
    except Exception as error:
        raise CspError(f"The entry point {entry.value} of {group} is broken: {error!r}") from None
    if not (isinstance(loaded, type) and issubclass(loaded, base)):
        raise CspError(
            f"The entry point {entry.value} of {group} is not a subclass of {base.__name__}."
        )
    return loaded
