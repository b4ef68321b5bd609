"""The CLI's PTY, the user's terminal, and the relay between them."""
