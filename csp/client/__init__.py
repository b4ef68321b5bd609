"""The ways to call a gateway."""
