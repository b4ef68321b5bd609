"""The journal file: writing, reading, replaying and repairing it."""
