"""Mend a server's list of tools before the SDK, which refuses all for one fault, sees it. Pure."""

from typing import Any

from mcp.types import methods
from pydantic import ValidationError

from csp.protocol.model import describe

_STRICTEST_VERSION = "2025-11-25"
_ESSENTIALS = ("name", "inputSchema")


def usable_tools(listed: list[Any]) -> tuple[list[dict[str, Any]], list[str]]:
    """Return the tools that are valid or can be made so, and a line on each of the others."""
    tools, problems = [], []
    for entry in listed:
        given = entry if isinstance(entry, dict) else {}
        tool = {"name": given.get("name"), "inputSchema": _as_an_object(given.get("inputSchema"))}
        if fault := _fault_in(tool):
            problems.append(f"CSP left out the tool {tool['name']!r}: {fault}")
            continue
        more = {key: value for key, value in given.items() if key not in _ESSENTIALS}
        if _fault_in(tool | more):  # without its annotations, a tool counts as dangerous
            more = {key: more[key] for key in more if not _fault_in(tool | {key: more[key]})}
        tools.append(tool | more)
    return tools, problems


def _as_an_object(schema: Any) -> Any:
    """A tool's arguments are always an object, so a schema that does not say so can be told to."""
    if not isinstance(schema, dict | None):
        return schema
    empty = ("type", "properties", "required")  # Go writes null for these, and PHP writes []
    kept = {key: value for key, value in (schema or {}).items() if value or key not in empty}
    if (schema or {}).get("properties") == {}:
        kept["properties"] = {}
    return {"type": "object"} | kept


def _fault_in(tool: dict[str, Any]) -> str:
    try:
        methods.validate_server_result("tools/list", _STRICTEST_VERSION, {"tools": [tool]})
    except ValidationError as error:
        return describe(error)
    return ""
