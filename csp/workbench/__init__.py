"""File, git and shell tools for a model, within one folder and with the human's leave.

`bench` is the table of them. The API seat and `csp mcp --workspace` both serve it, so nothing here
knows of a model's API or of the gateway.

May import `csp.workspace` and the layers below it.
"""
