"""Show what each turn has changed in the project's files, and undo it.

`tracker` takes a checkpoint at the start and the end of each turn. `authorship` says who else may
have changed a file. `diffs` and `undoing` serve the human's requests, and find turns by `history`.
"""
