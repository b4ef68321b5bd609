"""The operating system: processes, background tasks, clocks, the desktop and the network."""
