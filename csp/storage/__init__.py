"""Where CSP keeps its files, how it writes them safely, and which project a room belongs to."""
