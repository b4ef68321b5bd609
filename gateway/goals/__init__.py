"""Goals. A goal is a run in the background, with a status, a plan and branches in git."""
