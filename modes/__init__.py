"""How a room takes turns. Imports only `csp.protocol`."""

FREEFORM = "freeform"  # no turns: anyone speaks at any time
