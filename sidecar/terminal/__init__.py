"""The CLI's PTY, the user's terminal, the relay between them, and where views come from."""
