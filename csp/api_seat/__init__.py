"""A seat for a model that has no CLI. It needs the extra `agent`, and is an ordinary client.

`model_client` makes one request, `conversation` stores the messages, `tools` has the tools, and
`tool_loop` joins those three. `seat` connects that to the room, and `pane` to the human.
"""
