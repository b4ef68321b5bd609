"""Read past turns from opencode's database. Its event stream tells only of what happens now."""

import contextlib
import glob
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from csp.sidecar.events import Event, join_reply_parts
from csp.sidecar.profiles.opencode.turns import GOES_ON, background_subagent_of

_MESSAGES = (
    "SELECT id, data FROM message WHERE session_id = ? AND time_created >= ? "
    "ORDER BY time_created, id"
)
_PARTS = "SELECT data FROM part WHERE message_id = ? ORDER BY id"

_Message = tuple[dict[str, Any], list[dict[str, Any]]]  # its facts, and its parts


def place_of(session: str | None, databases: str) -> str:
    """Return what `read_turns` needs to find a session, even in a process with other variables."""
    return f"{databases}#{session}" if session else ""


def read_turns(transcript: str, position: float) -> Iterator[Event]:
    databases, _, session = transcript.rpartition("#")
    for path in map(Path, sorted(glob.glob(databases or databases_of("opencode", os.environ)))):
        yield from _turns_in(_messages_in(path, session, position))


def has_conversation(session: str, databases: str) -> bool:
    import sqlite3  # it is needed only to resume

    for path in map(Path, glob.glob(databases)):
        try:
            with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as base:
                if base.execute("SELECT 1 FROM session WHERE id = ?", (session,)).fetchone():
                    return True
        except sqlite3.Error:  # it may be in there
            return True
    return False


def _turns_in(messages: dict[str, _Message]) -> Iterator[Event]:
    """The prompts that it writes to compact, and to go on after that, have no words of a user's."""
    has_answered = False
    written: list[str] = []
    subagents: list[str] = []  # that the turn has started, and that have not reported
    last_answer: dict[str, Any] = {}
    for prompt_id, (facts, parts) in messages.items():
        if facts.get("role") != "user":
            continue
        prompt = "\n".join(_texts(parts))
        if prompt and not _steers(facts, last_answer):
            written = []
            subagents = []
            yield Event("prompt", prompt)
        elif has_answered:
            continue
        has_answered = False
        reports = "".join(part.get("text", "") for part in parts)
        subagents = [name for name in subagents if name not in reports]
        # A prompt can wait behind another, so its answers need not follow it.
        for answer, its_parts in messages.values():
            if answer.get("parentID") == prompt_id and not answer.get("summary"):
                last_answer = answer
                written += _texts(its_parts)
                subagents += filter(None, map(background_subagent_of, its_parts))
                has_answered = _ends_the_turn(answer, its_parts)
                said = join_reply_parts(written)._replace(subagents=tuple(subagents))
                yield said if has_answered else Event("unsaid")


def databases_of(program: str, environment: Mapping[str, str]) -> str:
    """Return a glob pattern, since each release channel has a file of its own."""
    home = Path(environment.get("HOME") or Path.home())
    folder = Path(environment.get("XDG_DATA_HOME") or home / ".local/share").absolute() / program
    if chosen := environment.get(f"{program.upper()}_DB"):
        return glob.escape(str(folder / chosen))
    return f"{glob.escape(str(folder))}/{program}*.db"


def _messages_in(path: Path, session: str, since: float) -> dict[str, _Message]:
    import sqlite3  # it is needed only after a crash

    messages: dict[str, _Message] = {}
    with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        for message_id, data in database.execute(_MESSAGES, (session, int(since * 1000))):
            parts = [json.loads(part) for (part,) in database.execute(_PARTS, (message_id,))]
            messages[message_id] = json.loads(data), parts
    return messages


def _steers(prompt: dict[str, Any], last_answer: dict[str, Any]) -> bool:
    """Whether the prompt came during a tool call, and so has joined that call's turn."""
    if last_answer.get("finish") != "tool-calls" or last_answer.get("error"):
        return False
    created = prompt.get("time", {}).get("created")
    completed = last_answer.get("time", {}).get("completed")
    return bool(created and completed and created <= completed)


def _ends_the_turn(facts: dict[str, Any], parts: list[dict[str, Any]]) -> bool:
    calls_a_tool = any(part.get("type") == "tool" for part in parts)
    return not (facts.get("finish") in GOES_ON or facts.get("error") or calls_a_tool)


def _texts(parts: list[dict[str, Any]]) -> list[str]:
    written = (part for part in parts if part.get("type") == "text" and not part.get("synthetic"))
    return [part["text"] for part in written if part.get("text")]
