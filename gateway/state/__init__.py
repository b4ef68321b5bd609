"""The fold of the journal's records into a room's state. No I/O."""
