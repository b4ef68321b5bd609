"""Get a prompt into the CLI, by a call or by the keyboard. No I/O."""
