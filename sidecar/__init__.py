"""Wraps one CLI in a PTY and gives it a seat.

Pure, and tested without a terminal: `seat` is the state machine, made of `state` (what the CLI
is doing), `courier` (getting a prompt in) and `turn` (getting the reply out).
At the edge: `relay`, `screen`, `hooks` and `uplink`, joined to the seat by `driver`.
All that is particular to one CLI is in `profiles`.

May import `csp.workbench` and the layers below it, but never
`csp.gateway`, `csp.catalog` or `csp.modes`: it reaches a room through `csp.client`.
"""
