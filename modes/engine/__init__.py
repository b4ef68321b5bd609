"""The engine that plays a mode. Steps yield actions, and are sent their outcomes."""
