"""What another package imports to write an adapter.

docs/extending/adapters-and-backends.md describes these names. They stay here when the modules that
define them move.
"""

from csp.protocol.usage import UsageTotals
from csp.sidecar.events import Event
from csp.sidecar.profiles.adapter import Adapter, LaunchContext
from csp.sidecar.profiles.transcripts import Tail
from csp.sidecar.routes import CallRefused, KeylessCall, Route

__all__ = [
    "Adapter",
    "CallRefused",
    "Event",
    "KeylessCall",
    "LaunchContext",
    "Route",
    "Tail",
    "UsageTotals",
]
