"""The first program in each pane: become the real one, in the caller's environment and folder.

A pane would otherwise get the tmux server's environment, which may be days old. Passing the
caller's through tmux would show its keys in `ps`, so it comes in a private file that is read once.
Run as a file, with `python -I -S`.
"""

import json
import os
import sys

_PANES_OWN = ("TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE")
_CALLERS_OWN = (*_PANES_OWN, "COLUMNS", "LINES")


def main(path: str) -> None:
    with open(path, encoding="ascii") as file:
        launch = json.load(file)
    os.unlink(path)
    environment = {k: v for k, v in launch["environment"].items() if k not in _CALLERS_OWN}
    environment |= {name: os.environ[name] for name in _PANES_OWN if name in os.environ}
    os.chdir(launch["folder"])
    os.execve(launch["command"][0], launch["command"], environment)


if __name__ == "__main__":
    main(sys.argv[1])
