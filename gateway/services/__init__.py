"""The work with files and processes that the gateway does for a room."""
