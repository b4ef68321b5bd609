"""Run the work on a room's store in one thread.

A thread cannot be cancelled, so work continues after its caller has timed out or disconnected.
With one thread, that work still never runs beside later work, such as pruning.
"""

import asyncio
import contextlib
import hashlib
import os
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from csp.checkpoints.checkpoint import Checkpoint
from csp.checkpoints.store import Store

P = ParamSpec("P")
T = TypeVar("T")

Take = Callable[[Store, Path, Path], Checkpoint]


class StoreThread:
    def __init__(self, folder: Path) -> None:
        self._store = Store(folder)
        self._thread = ThreadPoolExecutor(1, "checkpoints")
        self._caches = tempfile.TemporaryDirectory(prefix="csp-checkpoints-")

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        with contextlib.suppress(OSError):  # git may still be writing there
            self._caches.cleanup()

    async def run(
        self, work: Callable[Concatenate[Store, P], T], *arguments: P.args, **named: P.kwargs
    ) -> T:
        """Call `work` with the store and these arguments, after all earlier work."""
        submitted = self._thread.submit(work, self._store, *arguments, **named)
        return await asyncio.wrap_future(submitted)

    async def checkpoint(self, take: Take, root: Path) -> Checkpoint:
        return await self.run(lambda store: take(store, root, self._cache_of(root)))

    async def prune(self, in_use: Iterable[Checkpoint]) -> None:
        versions = [version for each in in_use for version in each.uncommitted.values()]
        await self.run(lambda _: self._caches.cleanup())
        await self.run(Store.prune, time.time(), versions)

    def _cache_of(self, root: Path) -> Path:
        cache = Path(self._caches.name, hashlib.sha256(os.fsencode(root)).hexdigest())
        cache.parent.mkdir(mode=0o700, exist_ok=True)  # pruning removes it, as do some systems
        cache.with_suffix(".lock").unlink(missing_ok=True)  # left by a git that was killed
        return cache
