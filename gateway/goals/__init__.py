"""A goal is a run in the background, with a status, a plan and a workspace.

state                what the journal says
creation, lifecycle  what the human does to one
tending              what its steps ask for
checklist, views     what is shown of it
foreman, git_chores  tmux and git

May import what `csp.gateway` may. Only `foreman` and `git_chores` use `csp.workspace`.
"""
