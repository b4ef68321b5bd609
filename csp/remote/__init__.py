"""Seats and humans on other machines.

There, a room is a folder with a `Membership` in it, and all commands work on it as on any other.
`joining` makes one from a link. Over SSH, `tether` holds the link from a pane of
the room, and has `hosting` make one on the other machine.

May import `csp.sidecar` and the layers below it, but never
`csp.gateway`, `csp.catalog` or `csp.modes`: it reaches a room through `csp.client`.
"""
