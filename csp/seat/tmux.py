"""Ask the tmux server in whose pane this process runs."""

import os
import subprocess


def current_pane() -> str | None:
    """Return the id of this terminal's pane.

    The variable alone proves nothing, since an editor's terminal inside a pane inherits it.
    """
    pane = os.environ.get("TMUX_PANE")
    if not (pane and os.isatty(1)):
        return None
    tty = ask("display-message", "-p", "-t", pane, "#{pane_tty}")
    return pane if tty and tty.strip() == os.ttyname(1) else None


def ask(*arguments: str) -> str | None:
    """Return what a tmux command prints, or None if it fails."""
    try:
        done = subprocess.run(
            ["tmux", "-u", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=5,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace")
