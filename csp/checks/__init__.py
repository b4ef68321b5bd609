"""Run a goal's check so that it tests the branch alone, and cannot harm the user's files.

Start at `commands`, which verifies a check, builds its command line and judges its outcome.

- Before a check, `layout` surveys the user's checkout. `dependencies`, `node_packages`, `python/`
  and `siblings` give the worktree what it needs, and `setup_inputs` and `setup_output` keep a setup
  to the branch.
- During it, `sandbox` enforces `sandbox_rules`. Without bubblewrap, `checkout_routes` and
  `git_wrapper` close the ways into the checkout. `old_code` notices any that were taken, with
  the help of `file_trace` and `program_log`.
- After it, `missing_packages/` finds what was not installed, and `rewrites` what it has changed.
"""
