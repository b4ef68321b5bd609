"""Tools, as seats are offered them: the room's own, and those of the servers in `csp.toml`."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

from pydantic import Field

from csp.protocol.model import Input, Model, Short

Risk = Literal["read", "write", "danger"]
Policy = Literal["allow", "ask", "deny"]

_SCHEMA_KEYS = ("type", "enum", "items", "additionalProperties")


class Tool(Model):
    name: str = Field(description="An MCP server's tool is named SERVER__TOOL.")
    description: str
    parameters: dict[str, Any] = Field(description="A JSON Schema.")
    risk: Risk
    server: str | None = Field(default=None, description="Null for the room's own tools.")
    policy: Policy = "allow"


class ListTools(Input):
    seat: str | None = Field(default=None, description="For owners: list this seat's tools.")
    unlike: str | None = Field(default=None, description="Wait until `digest` differs from this.")
    is_for_its_model: bool = Field(default=False, description="Count them as the seat's context.")


class Tools(Model):
    tools: list[Tool]
    problems: dict[str, str] = Field(description="Why an MCP server offers no tools, by its name.")
    digest: str = ""

    @property
    def as_offered(self) -> str:
        """What a model is sent of them, give or take a CLI's own wrapping."""
        offered = (tool for tool in self.tools if tool.policy != "deny")
        fields = {"name", "description", "parameters"}
        return "\n".join(tool.model_dump_json(include=fields) for tool in offered)


class CallTool(Input):
    name: Short
    arguments: dict[str, Any] = {}


class ToolResult(Model):
    content: list[dict[str, Any]] = Field(description="MCP's content blocks.")
    structured: Any = None
    is_error: bool = False

    @classmethod
    def of_text(cls, text: str, is_error: bool = False) -> "ToolResult":
        return cls(content=[{"type": "text", "text": text}], is_error=is_error)

    @property
    def text(self) -> str:
        return text_of(self.content, self.structured)


def bare_schema(params: type[Model], fields: Iterable[str], *also: str) -> dict[str, Any]:
    """Return a schema of these fields that has little but their types, and the keys in `also`."""
    whole = params.model_json_schema()
    properties = {name: _bare(whole["properties"][name], also) for name in fields}
    required = {"required": whole["required"]} if "required" in whole else {}
    return {"type": "object", "properties": properties, **required}


def _bare(schema: dict[str, Any], also: tuple[str, ...]) -> dict[str, Any]:
    """Some model APIs refuse `anyOf`, and leaving a field out is its null."""
    first = schema.get("anyOf", [schema])[0]
    kept = {key: first[key] for key in (*_SCHEMA_KEYS, *also) if key in first}
    return {key: _bare(v, also) if isinstance(v, dict) else v for key, v in kept.items()}


def text_of(content: Sequence[Mapping[str, Any]], structured: Any) -> str:
    """Return an MCP result as text. Structured content is added unless the blocks repeat it."""
    text = "\n".join(map(_text_of_block, content))
    if structured is None or (text and _is_in_text(structured, text)):
        return text
    return "\n".join(filter(None, [text, json.dumps(structured, ensure_ascii=False)]))


def _text_of_block(block: Mapping[str, Any]) -> str:
    if "text" in block:
        return str(block["text"])
    facts = block.get("resource", block)
    keys = ("uri", "title", "name", "mimeType", "description")
    label = ", ".join([str(block.get("type")), *(str(facts[key]) for key in keys if key in facts)])
    if "text" in facts:
        return f"[{label}]\n{facts['text']}"
    return f"[{label}: not shown]" if "data" in facts or "blob" in facts else f"[{label}]"


def _is_in_text(structured: Any, text: str) -> bool:
    """Servers repeat structured content as JSON, or wrap a plain value under one key."""
    is_wrapped = isinstance(structured, dict) and len(structured) == 1
    value = next(iter(structured.values())) if is_wrapped else structured
    if isinstance(value, list) and text == "\n".join(map(str, value)):
        return True
    return text == value or list(_json_values_in(text)) in ([structured], [value], value)


def _json_values_in(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder()
    at = 0
    while at < len(text):
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError):
            return
        yield value
        at += 1  # the line break between two blocks
