"""What the human types, on any face: messages, and slash commands over the method table.

The gateway runs this for `line.enter`. A face with commands of its own runs it itself.

May import `csp.protocol` alone.
"""

from csp.slash.desk import Command, Commands, Desk, fixed, said, table
from csp.slash.lines import COMMANDS, complete, enter, with_help

__all__ = [
    "COMMANDS",
    "Command",
    "Commands",
    "Desk",
    "complete",
    "enter",
    "fixed",
    "said",
    "table",
    "with_help",
]
