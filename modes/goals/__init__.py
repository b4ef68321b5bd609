"""What the steps of a goal share. No I/O: git and tmux are reached through chores.

May import `csp.protocol` and the rest of `csp.modes`, but no kind of step.
"""
