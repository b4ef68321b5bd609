"""The room's commands. Each reads the state and emits records. No I/O."""
