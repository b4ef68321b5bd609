"""What a model is told of a method's result: short, since it pays for every word."""

import json
from typing import Any

from csp.protocol.search import Hits
from csp.protocol.text import plain, shorten

_HISTORY_CHARS = 40_000
_SMALLEST_EXCERPT = 200


def describe(tool: str, result: dict[str, Any]) -> str:
    match tool:
        case "send":
            woken = ", ".join(result["wakes"]) or "nobody"
            return f"Sent as #{result['seq']}; it wakes {woken}. Do not repeat it in your reply."
        case "ask":
            return result["note"] if result["answer"] is None else plain(result["answer"])
        case "history":
            return _json({"messages": _messages(result["messages"]), "more": result["more"]})
        case "search":
            return Hits.model_validate(result).in_words
        case "status":
            return _json(_status(result))
        case "peek" | "press":
            return str(result["screen"])
        case "remember":
            return "Kept."
        case "skill" | "propose":
            return str(result["text"])
        case "vote":
            return "Your vote is cast. End your turn with NOOP."
        case "working":
            return "Noted."
    return _json(result)


def _messages(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    most = max(_HISTORY_CHARS // max(len(messages), 1), _SMALLEST_EXCERPT)
    return [
        {key: message[key] for key in ("seq", "from", "to")}
        | {"content": shorten(plain(message["content"]), most)}
        for message in messages
    ]


def _status(room: dict[str, Any]) -> dict[str, Any]:
    facts = ("id", "role", "state", "detail", "waiting", "grants")
    return {
        "room": room["room"],
        "mode": {key: value for key, value in room["mode"].items() if value},
        "seats": [{key: seat[key] for key in facts if seat[key]} for seat in room["seats"]],
        "guests": list(room["guests"]),
    }


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
