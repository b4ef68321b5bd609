"""File, git and shell tools for a model. They work in one folder, and ask for approval.

`tool_set` is the table of them. The API seat and `csp mcp --workspace` both serve it, so nothing
here knows of a model's API or of the gateway.
"""
