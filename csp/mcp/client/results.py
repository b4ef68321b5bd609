"""What may pass to and from a tool. Pure."""

import base64
import contextlib
import re
from typing import Any

from pydantic_core import to_json

from csp.protocol.errors import CspError
from csp.protocol.text import count, within_bytes
from csp.protocol.tools import ToolResult

MAX_WIRE_BYTES = 32 * 1024 * 1024  # one message from a server
MAX_RESULT_BYTES = 4 * 1024 * 1024  # room for a screenshot
MAX_TEXT_BYTES = 256 * 1024  # more than any CLI hands to its model
_SHORTEST_EXCERPT_BYTES = 1000
_TEXT_TYPE = re.compile(r"text/|application/(?:[\w.-]+\+)?(?:json|xml|yaml|toml)\b")


def check_arguments(arguments: dict[str, Any]) -> None:
    """Refuse arguments that cannot be encoded, since they would break the whole transport."""
    try:
        to_json(arguments)
    except ValueError:
        raise CspError("Its arguments cannot be written as JSON in UTF-8.") from None


def decoded(block: dict[str, Any]) -> dict[str, Any]:
    """Turn a text file in base64 into text, in which keys can be masked and a model can read."""
    resource = dict(block.get("resource", {}))
    if "blob" in resource and _TEXT_TYPE.match(resource.get("mimeType", "")):
        with contextlib.suppress(ValueError):
            resource["text"] = base64.b64decode(resource.pop("blob")).decode()
            return block | {"resource": resource}
    return block


def bounded(result: ToolResult) -> ToolResult:
    """Cut long text in the middle, leave out what else does not fit, and say so in a last block."""
    kept: list[dict[str, Any]] = []
    space = MAX_RESULT_BYTES
    text_space = MAX_TEXT_BYTES
    shortened = False
    structured = result.structured
    content = result.content
    if not content and structured is not None:  # many clients read only the blocks
        content = [{"type": "text", "text": result.text}]
    for whole in content:
        block = _shortened(whole, text_space)
        size = len(to_json(block))
        text_size = len(_text_in(block).encode())
        if size <= space and text_size <= text_space:
            kept.append(block)
            space -= size
            text_space -= text_size
            shortened |= block != whole
    cuts = ["shortened its text"] if shortened else []
    if left_out := len(content) - len(kept):
        cuts.append(f"left out {count(left_out, 'block')}")
    if structured is not None and len(to_json(structured)) > min(space, MAX_TEXT_BYTES):
        structured = None
        cuts.append("left out its structured content")
    if cuts:
        note = f"[The result was too large, so CSP {' and '.join(cuts)}. Ask for less at a time.]"
        kept.append({"type": "text", "text": note})
    return ToolResult(content=kept, structured=structured, is_error=result.is_error)


def _text_in(block: dict[str, Any]) -> str:
    return str(block.get("resource", block).get("text", ""))


def _shortened(block: dict[str, Any], limit: int) -> dict[str, Any]:
    if "resource" in block:
        return block | {"resource": _shortened(block["resource"], limit)}
    if "text" not in block or limit < _SHORTEST_EXCERPT_BYTES:
        return block
    return block | {"text": within_bytes(block["text"], limit)}
