"""The sidecar's entry point. The launcher loads it too, so the rest is imported on demand."""

from typing import TYPE_CHECKING

from csp.protocol.sidecar import EndTurn
from csp.seat.backend import Backend

if TYPE_CHECKING:
    from csp.seat.reply_store import Bookmark
    from csp.seat.runtime import SeatRuntime


class SidecarBackend(Backend):
    def run(self, seat: "SeatRuntime") -> int:
        from csp.sidecar import main

        return main.run(seat)

    def recover_reply(self, ending: EndTurn, bookmark: "Bookmark") -> EndTurn | None:
        from csp.sidecar import bookmarks

        return bookmarks.recover_reply(ending, bookmark)
