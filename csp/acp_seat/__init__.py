"""The backend for an agent that speaks the Agent Client Protocol (ACP) on its stdin and stdout.

`agent_process` starts the agent and connects to it. `session` offers its turns to the seat's
`TurnLoop`, `approvals` asks the human, and `pane` shows it all. The other modules are pure:
`transcript` collects the updates, `dialogs` words the requests, and `usage` reads a turn's tokens.
"""
