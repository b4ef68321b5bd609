"""The kinds of step that only a goal can play."""
