"""What each method of the table does, once its caller and its params have been checked.

A handler is thin: it calls the room's commands, and whatever does I/O for them through the hub.
May import all of `csp.gateway` but `rpc` and the routes, which call the handlers.
"""

from csp.gateway.handlers import (  # noqa: F401 (importing a family adds it to the table)
    access,
    faces,
    goals,
    memory,
    messages,
    modes,
    oversight,
    rooms,
    search,
    seats,
    sidecars,
    tools,
)
from csp.gateway.handlers.table import HANDLERS, Call

__all__ = ["HANDLERS", "Call"]
