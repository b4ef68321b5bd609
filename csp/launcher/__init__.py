"""Opens, changes and closes a room's tmux session."""
