"""Show what a call that writes a whole file removes, since the call says only what it adds."""

import difflib
from pathlib import Path

from csp.sidecar.pending_call import PendingCall


def with_its_diff(call: PendingCall, folder: str) -> PendingCall:
    """If the call replaces a file, return it with a diff in the place of the new content."""
    arguments = dict(call.arguments)
    new = arguments.pop("content", None)
    if not (isinstance(new, str) and call.files) or "mcp" in call.tool:
        return call
    path = Path(folder, call.files[0])
    try:
        if not path.is_file():
            return call
        old = path.read_text(errors="replace")
    except (OSError, ValueError):  # then the CLI cannot read it either, and refuses the call
        return call
    lines = list(difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm=""))[2:]
    return call._replace(arguments=arguments | {"diff": "\n".join(lines) or "(no change)"})
