"""What every agent's seat does in its room, whichever backend does its turns.

`backend` is the interface that a backend implements, and `runtime` is what it is given to work
with. `inbox` and `outbox` decide what to take and what to send, and do no I/O. `turn_loop` is the
main loop for a backend that does a turn in one call, as the API seat does.
"""
