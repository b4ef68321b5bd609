"""How a room takes turns: the format of a mode, and the engine that plays one. No I/O.

    text -> document -> loader (schema, scope) -> Mode -> casting -> Plan -> engine -> tasks

The names here are what a package needs to add a kind of step. docs/modes.md shows how.

May import `csp.protocol` alone.
"""

from csp.modes.engine import Stage
from csp.modes.schema import Step
from csp.modes.scope import Scope

__all__ = ["Scope", "Stage", "Step"]
