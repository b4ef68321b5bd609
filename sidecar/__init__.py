"""Wraps one CLI in a PTY and gives it a seat.

`machine` is the seat's state machine. It is made of `observation` (what the CLI is doing),
`delivery` (getting a prompt in), `turns` (getting the reply out) and `dialogs`. These do no I/O.
`driver` joins them to the terminal, the hooks and `csp.seat`, and `backend` is the entry point.
All that is particular to one CLI is in `profiles`, the only part that most other code needs.
"""
