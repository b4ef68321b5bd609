"""The built-in modes, and the orchestrator's prompt."""
