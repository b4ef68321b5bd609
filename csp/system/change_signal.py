"""Let any number of tasks sleep until something has changed."""

import asyncio


class ChangeSignal:
    def __init__(self) -> None:
        self._event = asyncio.Event()

    def fire(self) -> None:
        self._event.set()
        self._event = asyncio.Event()

    def upcoming(self) -> asyncio.Event:
        """Return what the next `fire` sets. Take it before looking, and no change is missed."""
        return self._event
