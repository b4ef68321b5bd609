"""The adapter for aider."""
