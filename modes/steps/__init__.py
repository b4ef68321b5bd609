"""The kinds of step that any mode can use. A package's own are written the same way."""
