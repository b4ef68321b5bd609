"""What the entries of a Claude Code transcript tell of its turns."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

from csp.sidecar.events import Event
from csp.sidecar.profiles import reply_parts

_NO_MODEL = "<synthetic>"  # marks what it writes in a model's place, such as an error
_SCHEDULERS = ("CronCreate", "ScheduleWakeup")  # tools whose `prompt` it later gives itself
_NOT_FOR_THE_MODEL = ("local", "harness")  # a slash command; its note of an interrupt
_AFTER_A_LIMIT = "auto_continuation"


class ClaudeTurnReader:
    """Reads the entries of the conversation on screen, as they are written.

    A reply is all that the model wrote since the prompt, also before its tool calls. If a hook
    sends it back from a finished answer, the reply begins anew.
    """

    def __init__(self) -> None:
        self.has_answered = False  # the model has ended its turn, and nothing has sent it back
        self._messages: dict[str, list[str]] = {}  # their texts, by id. Each block is an entry
        self._cut_off: set[str] = set()  # at the limit of their length, so the next one goes on
        self._subagents: list[str] = []  # at work
        self._scheduled: list[str] = []

    def read(self, entry: dict[str, Any]) -> Iterator[Event]:
        message, result = entry.get("message") or {}, entry.get("toolUseResult")
        if entry.get("isSidechain") or entry.get("isCompactSummary"):
            return
        if entry.get("type") == "assistant" and message.get("model") != _NO_MODEL:
            if self.has_answered and message.get("id") not in self._messages:
                yield self._finish("sent back")
            self._note_message(message)
        elif entry.get("hookFeedback") and self.has_answered:
            yield self._finish("sent back")
        elif entry.get("subtype") == "compact_boundary":
            yield Event("forgot")
        elif (entry.get("promptSubmitEnding") or {}).get("promptKept") is False:
            yield Event("refused", str(entry.get("content")))
        elif entry.get("subtype") == "turn_duration" and self.has_answered:
            yield self._finish("ended")
        elif isinstance(result, dict) and result.get("isAsync"):
            self._subagents.append(str(result.get("agentId")))
        elif _is_a_prompt(entry):
            if self.has_answered:
                yield self._finish("ended")
            if entry.get("turnOrigin") != _AFTER_A_LIMIT:
                self._messages = {}
            text = "\n".join(_texts(message))
            self._subagents = [name for name in self._subagents if name not in text]
            yield Event("prompt", text)

    def so_far(self) -> Event:
        parts = [""]
        for name, blocks in self._messages.items():
            parts[-1] += "\n".join(blocks)
            if name not in self._cut_off:
                parts.append("")
        reply = reply_parts.said(parts)
        return reply._replace(
            text=reply.text.strip(),
            subagents=tuple(self._subagents),
            source="transcript",
            scheduled=tuple(self._scheduled),
        )

    def _note_message(self, message: dict[str, Any]) -> None:
        name, reason = message.get("id", ""), message.get("stop_reason")
        self._messages.setdefault(name, []).extend(_texts(message))
        self.has_answered = reason == "end_turn"
        if reason == "max_tokens":
            self._cut_off.add(name)
        for block in blocks_of(message, "tool_use"):
            if block["name"] in _SCHEDULERS and (prompt := block["input"].get("prompt")):
                self._scheduled.append(str(prompt))

    def _finish(self, means: Literal["ended", "sent back"]) -> Event:
        event = self.so_far()._replace(means=means)
        self.has_answered, self._messages, self._scheduled = False, {}, []
        return event


def finished_turns(entries: Iterable[dict[str, Any]]) -> Iterator[Event]:
    """The entry that ends a turn waits for the hooks. Before that, the model's own end counts."""
    reader = ClaudeTurnReader()
    for entry in entries:
        for event in reader.read(entry):
            if event.means == "sent back":
                yield Event("unsaid")
            elif event.means == "prompt" and entry.get("turnOrigin") != _AFTER_A_LIMIT:
                yield event
        is_the_models = entry.get("type") == "assistant" and not entry.get("isSidechain")
        if is_the_models and entry["message"].get("model") != _NO_MODEL:
            yield reader.so_far() if reader.has_answered else Event("unsaid")


def blocks_of(message: dict[str, Any], kind: str) -> list[dict[str, Any]]:
    content = message.get("content") or []
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [block for block in blocks if block.get("type") == kind]


def _is_a_prompt(entry: dict[str, Any]) -> bool:
    """Tools' results, commands and its own notes to the model are entries of the user too."""
    if entry.get("type") != "user" or not _texts(entry["message"]):
        return False
    if "turnOrigin" in entry:
        return True
    return not (
        entry.get("isMeta") or "origin" in entry or entry.get("rowSource") in _NOT_FOR_THE_MODEL
    )


def _texts(message: dict[str, Any]) -> list[str]:
    return [block["text"] for block in blocks_of(message, "text")]
