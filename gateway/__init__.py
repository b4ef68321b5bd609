"""The process that owns a room.

A call comes in through `http`, and `rpc` checks it and finds its handler. The handler runs a
command of `room`, which emits records. `hub` has `journal` write them, `state` folds them, and
`rpc` streams them to the clients. `room` and `state` do no I/O.

`goals` and `triggers` build on these, and `main` attaches them. `offline` reads a closed room.
"""
