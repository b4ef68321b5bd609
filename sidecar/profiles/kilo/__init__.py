"""The adapter for Kilo CLI."""
