"""Read the CLI's dialogs, and give them the human's answers. No I/O."""
