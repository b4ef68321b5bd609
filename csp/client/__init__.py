"""The ways to call a gateway.

`quick` makes one blocking call with the standard library alone. `link` keeps a WebSocket open.
`patient` makes a call that can be cancelled. `address` leads them all to a gateway.

May import `csp.access` and the layers below it, and so never the gateway itself.
"""
