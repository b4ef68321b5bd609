"""The text that a seat's model is given: briefing, context and messages."""
