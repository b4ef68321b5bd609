"""What the human types, on any client: messages, and slash commands over the method table.

The gateway runs this for `line.enter`. A client with commands of its own runs it itself.
"""

from csp.slash.command import CommandContext, Commands, SlashCommand, fixed, paragraph, table
from csp.slash.lines import COMMANDS, complete, enter, with_help

__all__ = [
    "COMMANDS",
    "CommandContext",
    "Commands",
    "SlashCommand",
    "complete",
    "enter",
    "fixed",
    "paragraph",
    "table",
    "with_help",
]
