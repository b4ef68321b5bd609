"""The `csp` command. May import anything, but each command is imported only when it is run.

A command's module has `configure(parser)` and `run(arguments)`, which returns the exit status.
"""
