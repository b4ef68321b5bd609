"""Opens, changes and closes a room's tmux session. Imports `csp.sidecar` and below."""
