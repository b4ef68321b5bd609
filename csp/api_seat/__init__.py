"""The backend for a model that has no CLI. It needs the extra `agent`.

`model_client` makes one request, `conversation` stores the messages, and `tool_loop` joins those
and the tools for one turn. `summarising` shortens the conversation when it outgrows the window.
`session` offers a turn to the seat's `TurnLoop`, and `pane` shows it.
"""
