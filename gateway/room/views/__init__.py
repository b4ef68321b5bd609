"""The timeline that clients draw, a page at a time."""
