"""A conversation, as a file that is only added to. docs/reference/api-seats.md has its format."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic_ai.messages import ModelMessage, ModelMessagesTypeAdapter, ModelRequest

from csp.protocol.errors import CspError
from csp.storage import files

_HEADER = {"format": "csp-conversation", "version": 1}


class ConversationFile:
    def __init__(self, path: Path | None = None) -> None:
        """Without a path, it is kept nowhere."""
        self.messages: list[ModelMessage] = []
        self.switch: tuple[str, str] | None = None  # the seat's own model, and `/model`'s
        self.on_added: Callable[[ModelMessage], None] = lambda _: None
        self._path = path
        if path and path.exists():
            self._load(path)

    def add(self, message: ModelMessage) -> None:
        self._store({"message": ModelMessagesTypeAdapter.dump_python([message], mode="json")[0]})
        self.messages.append(message)
        self.on_added(message)

    def condense(self, opening: str, keeps: int) -> None:
        """Put this text in the place of all but the newest messages. The file still has them."""
        self._apply(self._store({"summary": opening, "keeps": keeps}))

    def note_switch(self, own: str, other: str) -> None:
        self._apply(self._store({"model": other, "instead_of": own}))

    def _apply(self, entry: dict[str, Any]) -> None:
        match entry:
            case {"message": message}:
                self.messages += ModelMessagesTypeAdapter.validate_python([message])
            case {"summary": str(text), "keeps": int(keeps)}:
                kept = self.messages[len(self.messages) - keeps :]
                self.messages = [ModelRequest.user_text_prompt(text), *kept]
            case {"model": str(other), "instead_of": str(own)}:
                self.switch = own, other
            case _:
                raise ValueError("unknown kind of entry")

    def _store(self, entry: dict[str, Any]) -> dict[str, Any]:
        if self._path:
            size = self._path.stat().st_size if self._path.exists() else 0
            entries = [entry] if size else [_HEADER, entry]
            lines = "".join(f"{json.dumps(line)}\n" for line in entries)
            try:
                files.append_private(self._path, lines.encode())
            except OSError:
                os.truncate(self._path, size)  # half a line would spoil the next
                raise
        return entry

    def _load(self, path: Path) -> None:
        data = path.read_bytes()
        whole = data[: data.rfind(b"\n") + 1]
        for number, line in enumerate(whole.splitlines(), 1):
            try:
                if number > 1:
                    self._apply(json.loads(line))
                elif json.loads(line) != _HEADER:
                    raise ValueError
            except ValueError:
                fix = "Fix that line, or start a new conversation."
                raise CspError(
                    f"{path}: line {number} is damaged, or from a newer CSP. {fix}"
                ) from None
        if whole != data:  # a crash came in the middle of its last line
            os.truncate(path, len(whole))
