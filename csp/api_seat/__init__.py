"""The backend for a model that has no CLI. It needs the extra `agent`.

`model_client` makes one request, `conversation` stores the messages, and `tool_loop` joins those
and the tools for one turn. `summarising` shortens the conversation when it outgrows the window.
`session` offers a turn to the seat's `TurnLoop`, and `pane` shows it.

The seat knows its own state, so it needs no sidecar. It has its own loop over pydantic-ai's
requests, so each message is on disk before the next step, and the room sees each retry and summary.
"""
