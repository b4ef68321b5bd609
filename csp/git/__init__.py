"""CSP's branches and worktrees in the user's repository.

Nothing here writes to the user's own tree, index or branches, or removes unmerged work.
"""
