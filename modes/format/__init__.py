"""The format of a mode file: its schema, its templates, and loading and checking one."""
