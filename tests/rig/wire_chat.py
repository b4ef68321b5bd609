"""OpenAI chat completions, as opencode and aider speak it."""

import json
from collections.abc import Iterator

from tests.rig.wire import (
    CACHED,
    REASONING,
    TOKENS_OUT,
    Answer,
    Json,
    Refusal,
    Request,
    sse,
    texts,
)

AIDERS_MODEL = "gpt-4o"  # its summaries are by gpt-4o-mini
# How Qwen Code's requests for its own housekeeping begin, and what each is answered.
QWENS_SUMMARY = "You are the component that summarizes a conversation"
QWENS_HOUSEKEEPING = {
    QWENS_SUMMARY: "<state_snapshot>Stub summary</state_snapshot>",
    "You are a security classifier": '{"shouldBlock": false}',
    "You are now acting as the managed memory extraction": "Nothing to save.",
    "You are performing a managed memory dream": "Nothing to save.",
    "You are reviewing this conversation to extract reusable skills": "Nothing to save.",
    "[SUGGESTION MODE": "run the tests",
}


def _usage(answer: Answer) -> Json:
    return {
        "prompt_tokens": answer.input_tokens + CACHED,
        "prompt_tokens_details": {"cached_tokens": CACHED},
        "completion_tokens": TOKENS_OUT,
        "completion_tokens_details": {"reasoning_tokens": REASONING},
        "total_tokens": answer.input_tokens + CACHED + TOKENS_OUT,
    }


def limit(seconds: int) -> Refusal:
    return Refusal({"message": "stub limit reached"}, {"Retry-After": str(seconds)})


def quota(seconds: int) -> Refusal:
    """Alibaba's plans word their limit like this, and Qwen Code does not retry it."""
    return Refusal({"message": f"stub limit: quota exhausted. It will reset in {seconds} s."}, {})


def parse(path: str, body: Json) -> Request:
    tools = [tool["function"]["name"] for tool in body.get("tools", [])]
    is_aider = body["model"].startswith(AIDERS_MODEL)  # it offers no tools
    main = bool(body.get("stream")) if is_aider else bool(tools)
    request = Request("aider" if is_aider else "opencode", main, tools)
    for message in body["messages"]:
        if message["role"] == "assistant":
            request.model_spoke()
        elif message["role"] == "tool":
            request.tool_said(message["content"])
        elif message["role"] == "user":
            request.user_said(message["content"])
        else:
            request.system += texts(message["content"])
    _note_housekeeping(request)
    return request


def _note_housekeeping(request: Request) -> None:
    for start, answer in QWENS_HOUSEKEEPING.items():
        if any(text.startswith(start) for text in (*request.system, *request.text)):
            request.main = False
            request.stock_answer = answer
            if start == QWENS_SUMMARY:  # it subtracts this input to see how much room it has gained
                request.stock_tokens = 990_000


def shell(command: str) -> tuple[str, Json]:
    return "bash", {"command": command, "description": "Stub"}


def _calls(answer: Answer) -> Json:
    calls = [
        {
            "index": index,
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
        }
        for index, call in enumerate(answer.calls)
    ]
    return {"tool_calls": calls} if calls else {}


def _completion(body: Json, answer: Answer, key: str, part: Json, last: bool) -> Json:
    choice: Json = {"index": 0, key: {"role": "assistant", **part}}
    completion = {"id": answer.id, "model": body["model"], "choices": [choice]}
    if last:
        choice["finish_reason"] = "tool_calls" if answer.calls else "stop"
        completion["usage"] = _usage(answer)
    return completion


def stream(body: Json, answer: Answer) -> Iterator[str]:
    if answer.reasoning:
        yield sse(_completion(body, answer, "delta", {"reasoning": answer.reasoning}, last=False))
    for chunk in answer.chunks():
        yield sse(_completion(body, answer, "delta", {"content": chunk}, last=False))
    yield sse(_completion(body, answer, "delta", _calls(answer), last=True))
    yield "data: [DONE]\n\n"


def whole(body: Json, answer: Answer) -> Json:
    message = {"content": "".join(answer.chunks()), **_calls(answer)}
    return _completion(body, answer, "message", message, last=True)
