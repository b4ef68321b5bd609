"""Parsers for text that people and models write: `@` commands, Markdown and keywords. No I/O."""
