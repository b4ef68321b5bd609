"""The comments on a diff's lines that the human has not sent yet. No I/O."""

import os
from collections.abc import Callable
from typing import Literal, NamedTuple

from csp.protocol.changes import Comment, GetDiff, LineComment

Side = Literal["old", "new"]


class Place(NamedTuple):
    """A line of a diff. Its code is part of it, since a later diff can have other code there."""

    path: str
    side: Side
    line: int
    code: str


class UnsentComments:
    """The comments of each diff. They stay when its view closes."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self.by_diff: dict[GetDiff, dict[Place, str]] = {}
        self._keys: dict[GetDiff, str] = {}  # the same comments are never sent twice

    def on(self, diff: GetDiff) -> dict[Place, str]:
        return self.by_diff.get(diff, {})

    def write(self, diff: GetDiff, place: Place, text: str) -> None:
        """Add or replace a comment. An empty text removes it."""
        if text.strip() == self.on(diff).get(place, ""):
            return
        comments = self.on(diff) | {place: text.strip()}
        self.by_diff[diff] = {place: text for place, text in comments.items() if text}
        self._keys[diff] = os.urandom(12).hex()
        if not self.by_diff[diff]:
            del self.by_diff[diff]
        self._on_change()

    def call_for(self, diff: GetDiff, to: str | None) -> Comment:
        comments = [
            LineComment(**place._asdict(), text=text)
            for place, text in sorted(self.on(diff).items(), key=_in_file_order)
        ]
        return Comment(seq=diff.seq, seat=diff.seat, comments=comments, to=to, key=self._keys[diff])

    def forget(self, diff: GetDiff, sent: Comment) -> None:
        """Drop the comments that were sent. Any that were written meanwhile stay."""
        for comment in sent.comments:
            place = Place(comment.path, comment.side, comment.line, comment.code)
            if self.on(diff).get(place) == comment.text:
                self.write(diff, place, "")

    def as_text(self) -> str:
        return "\n".join(
            f"{place.path}, line {place.line}: {text}"
            for comments in self.by_diff.values()
            for place, text in comments.items()
        )


def _in_file_order(comment: tuple[Place, str]) -> tuple[str, int]:
    place, _ = comment
    return place.path, place.line
