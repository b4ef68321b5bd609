"""Keep `@path` in a message from making a CLI attach that file."""

import os
import re
from collections.abc import Iterable


def disarm(text: str, mention: re.Pattern[str], folders: Iterable[str]) -> str:
    """Put a backslash before each mention. If the pattern captures a path, only if that exists."""
    bases = set(folders)

    def escape(match: re.Match[str]) -> str:
        path = os.path.expanduser(next(filter(None, match.groups()), "."))
        exists = any(os.path.exists(os.path.join(base, path)) for base in bases)
        return "\\" + match[0] if exists else match[0]

    return mention.sub(escape, text)
