"""Triggers, which start runs and goals at a time, on a webhook or on an event in git."""
