"""The backend for a model that has no CLI. It needs the extra `agent`.

`model_client` makes one request, `conversation` stores the messages, `tools` has the tools, and
`tool_loop` joins those three for one turn. `session` offers that to the seat's `TurnLoop`, and
`pane` shows it to the human.
"""
