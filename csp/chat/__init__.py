"""The human's pane, and its popup.

`vi` edits what is typed and the `_render` modules draw, all without I/O. `commands` acts
through `connection`. The rest are Textual widgets and the two apps made of them.
"""
