"""A room's conversation. It is read through `message.list`, which never has what is sealed."""

import zlib
from collections.abc import Callable, Iterator
from typing import Any

from csp.protocol.search import Hit
from csp.search import chunks
from csp.search.index import IndexedDocument, Passage
from csp.search.source import IndexProgress, Source
from csp.storage.home import RoomHome

Pages = Callable[[dict[str, Any]], Any]  # what `message.list` takes, and gives

_PAGE = 500


class History(Source):
    kind = "history"

    def __init__(self, room: RoomHome, pages: Pages) -> None:
        super().__init__(room.path / "index" / "history.sqlite")  # it goes when the room does
        self._room = room
        self._pages = pages

    def refresh(self) -> Iterator[IndexProgress]:
        after = self._position()
        while True:
            page = self._pages({"after": after, "oldest": True, "limit": _PAGE})
            if page["messages"]:
                self.index.put(map(self._document, page["messages"]))
                after = page["messages"][-1]["seq"]
            if not page["more"]:
                return
            yield IndexProgress("Reading the history", after, page["head"])

    def _position(self) -> int:
        """Return the last seq that is indexed. If the journal was replaced, delete the index."""
        if newest := self.index.newest():
            seq = int(newest[0])
            page = self._pages({"after": seq - 1, "before": seq + 1})
            if [self._stamp(message) for message in page["messages"]] == [newest[1]]:
                return seq
            self.delete()
        return 0

    def _document(self, message: Any) -> IndexedDocument:
        pieces = chunks.by_lines(message["content"], message["from"])
        return IndexedDocument(str(message["seq"]), self._stamp(message), list(pieces))

    def _stamp(self, message: Any) -> int:
        inode = self._room.journal.stat().st_ino
        return zlib.crc32(f"{inode} {message['timestamp']} {message['content']}".encode())

    def _hit(self, passage: Passage) -> Hit:
        _, sender, text = passage.chunk
        return Hit(kind=self.kind, seq=int(passage.document), sender=sender, text=text)
