"""A seat for a model that has no CLI. It needs the extra `agent`, and is an ordinary client.

Pure: `failures` (what to do about an error), `window` (what fits) and `render`.
`speaker` makes one request, `conversation` keeps them, `toolkit` has the tools, and `worker` is the
loop between those. `seat` joins that to the room, and `pane` to the human.

May import `csp.chat`, `csp.mcp` and the layers below them, but never
`csp.gateway`, `csp.catalog` or `csp.modes`: it reaches a room through `csp.client`.
"""
