"""Load a class that an installed package, CSP's own among them, offers as an entry point."""

import functools
from importlib import metadata
from typing import Any

from csp.protocol.errors import CspError

# One scan of the installed packages serves all groups.
_installed = functools.cache(metadata.entry_points)


def load(group: str, name: str, base: type) -> Any:
    """Import only that entry point, and return it. It must be a subclass of `base`."""
    offered = _installed().select(group=group)
    if name not in offered.names:
        known = ", ".join(sorted(offered.names)) or "none, so install CSP itself again"
        raise CspError(f"No package offers {name!r} in {group}. Installed: {known}.")
    entry = offered[name]
    try:
        loaded = entry.load()
    except Exception as error:
        raise CspError(f"The entry point {entry.value} of {group} is broken: {error!r}") from None
    if not (isinstance(loaded, type) and issubclass(loaded, base)):
        raise CspError(f"The entry point {entry.value} of {group} is no {base.__name__} class.")
    return loaded
