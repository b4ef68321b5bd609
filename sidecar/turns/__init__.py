"""Follow the CLI's turns, and find the reply of each. No I/O."""
