"""The seat's state machine: events and the time go in, and effects come out. No I/O."""
