"""Keep `@path` in a message from making a CLI attach that file."""

import os
import re
from collections.abc import Iterable


def disarm(text: str, mention: re.Pattern[str], folders: Iterable[str]) -> str:
    """Put a backslash before each mention of something that exists. `@decorator` is left alone."""
    bases = set(folders)

    def escape(match: re.Match[str]) -> str:
        path = os.path.expanduser(next(group for group in match.groups() if group))
        exists = any(os.path.exists(os.path.join(base, path)) for base in bases)
        return "\\" + match[0] if exists else match[0]

    return mention.sub(escape, text)
