"""Run a goal's check so that it tests the branch alone, and cannot harm the user's files.

commands             the way in: verify a check, build its command line, and judge its outcome
layout               where the user's checkouts are, and what a worktree needs a copy of
paths, redirect      where a path leads; rewrite one, so that it leads into the worktree
dependencies         give a worktree its own virtual environments and node_modules
node_packages        the project's own packages in those node_modules
workspace_links      the links there to the packages of a workspace
python/              the project's own code in Python environments
toolchains           the user's settings for Cargo and Go
env_files, siblings  give a check the user's `.env` files, and folders such as `../common`
setup_inputs         what a setup gets from a checkout, and what from the branch
setup_output         what a setup has left in a worktree
rules, home_overlay  what a command can read and change in the sandbox
sandbox              the command line of bubblewrap or sandbox-exec
trials               the same sandbox, for the trial of a proposed skill
without_bubblewrap/  find the ways into a checkout that bubblewrap would close
installed_programs   what `cargo install` and `go install` have built from the project
old_code, inotify    during a check: notice that such a program, or the checkout, is opened
missing_packages/    after a check: what the branch asks for that was not installed
rewrites             after a check: the files that it has changed or generated
"""
