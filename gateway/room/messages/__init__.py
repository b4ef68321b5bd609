"""Sending messages, delivering them to seats, and taking the replies."""
