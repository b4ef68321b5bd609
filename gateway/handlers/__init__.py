"""What each method of the table does, once its caller and its params have been checked."""

from csp.gateway.handlers import (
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

# They fill it.
_FAMILIES = (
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
