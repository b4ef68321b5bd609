"""Modes, the ways in which a room takes turns: their file format, and the engine that plays one.

Only `catalog`, which finds the files, does I/O. The names exported here are what a package needs to
add a kind of step. docs/extending/step.md shows how.
"""

from csp.modes.engine.execution import Stage
from csp.modes.format.schema import Step
from csp.modes.format.scope import Scope

__all__ = ["Scope", "Stage", "Step"]
