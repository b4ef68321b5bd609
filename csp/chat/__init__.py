"""The human's pane, and its popup.

`vi` edits what is typed and the `_render` modules draw, all without I/O. `commands` acts
through `connection`. `review` opens the views of changed files, which are in `changes/`. The rest
are Textual widgets and the two apps made of them.
"""
