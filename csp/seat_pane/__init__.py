"""The pane of a seat whose agent has no screen of its own. The API seat and the ACP seat use it."""
