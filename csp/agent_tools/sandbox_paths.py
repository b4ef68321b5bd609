"""What a confined command can see and change."""

from pathlib import Path
from typing import NamedTuple


class SandboxPaths(NamedTuple):
    """Each part overrules those before it, except that the workspace can lie in a hidden folder."""

    readable: list[Path]
    writable: list[Path]
    hidden: list[Path]
    read_only: list[Path]  # git's, since the user's git runs what is named in them
    root: Path
    network: bool
