"""`csp profiles check`: try a profile against its real CLI, in a temporary room."""
