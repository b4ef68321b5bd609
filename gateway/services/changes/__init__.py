"""Show what each turn has changed in the project's files, and undo it.

`tracker` takes a checkpoint at the start and the end of each `open_turn`. `saved_starts` keeps the
first over a restart, and `authorship` says who else may have changed a file. `diffs` and `undoing`
serve the human's requests, and find turns by `history`. All use the store through `store_thread`.
"""
