"""Wait for a change in the folders that are searched."""

from collections.abc import Iterator

import watchfiles

from csp.search import kept
from csp.search.code import Code

_QUIET_MS = 200  # a save is often several writes
_BEGUN_MS = 500


def changes(code: Code) -> Iterator[None]:
    """Yield after each change, and once a watch has begun, for what came before it.

    Each folder is watched by itself: those that are ignored could use up the system's watches.
    """
    while folders := _folders(code):
        is_new = True
        try:
            for changed in watchfiles.watch(
                *folders,
                watch_filter=None,
                recursive=False,
                step=_QUIET_MS,
                rust_timeout=_BEGUN_MS,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            ):
                if changed or is_new:
                    is_new = False
                    yield
                    if _folders(code) != folders:
                        break
        except FileNotFoundError:
            if _folders(code) == folders:  # else one went before its watch began
                raise


def _folders(code: Code) -> set[str]:
    roots = {str(root) for root in kept.folders(code.project) if root.is_dir()}
    return roots | {entry.path for name, entry in code.entries() if name.endswith("/")}
