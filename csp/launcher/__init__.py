"""Opens, changes and closes a room's tmux session.

May import `csp.remote` and the layers below it, but never
`csp.gateway`, `csp.catalog` or `csp.modes`: it reaches a room through `csp.client`.
"""
