"""The adapter for GitHub Copilot CLI."""
