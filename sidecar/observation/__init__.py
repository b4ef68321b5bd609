"""Tell what the CLI is doing, from its output, its screen and the human's keys. No I/O."""
