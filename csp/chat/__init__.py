"""The human's pane, and its popup.

`vi` edits what is typed and `render` draws what is said, both without I/O. `commands` acts
through `connection`. The rest are Textual widgets and the two apps made of them.

May import `csp.launcher` and the layers below it, but never
`csp.gateway`, `csp.catalog` or `csp.modes`: it reaches a room through `csp.client`.
"""
