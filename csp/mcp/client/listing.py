"""Turn a server's list into tools that any model API takes, each with its risk. No I/O."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from typing import Any

from mcp.types import methods
from pydantic import ValidationError

from csp.config.mcp_servers import SEPARATOR, ServerConfig, ServerTool
from csp.protocol.model import describe
from csp.protocol.text import plain
from csp.protocol.tools import Risk

MAX_NAME_CHARS = 64 - len("mcp__csp__")  # the APIs' limit, less what a CLI puts in front
_STRICTEST_VERSION = "2025-11-25"
_ESSENTIALS = ("name", "inputSchema")


def offered(
    server: str, config: ServerConfig, listed: Iterable[Mapping[str, Any]]
) -> dict[str, ServerTool]:
    tools: dict[str, ServerTool] = {}
    for entry in listed:
        tool = ServerTool(
            name=safe_name(server, entry["name"]),
            own_name=entry["name"],
            description=plain(entry.get("description") or entry.get("title") or ""),
            parameters=entry["inputSchema"],
            risk=_claimed_risk(entry.get("annotations", {})),
            server=server,
        )
        tools.setdefault(tool.name, tool.model_copy(update={"risk": config.risk_of(tool)}))
    return tools


def safe_name(server: str, own_name: str) -> str:
    """Return a tool's name for model APIs. One that has to change ends in a digest.

    So it depends on no other tool, and an approval cannot pass to another when the list changes.
    """
    name = f"{server}{SEPARATOR}{own_name}"
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if safe == name and len(name) <= MAX_NAME_CHARS:
        return name
    digest = "_" + hashlib.sha256(own_name.encode()).hexdigest()[:6]
    return safe[: MAX_NAME_CHARS - len(digest)] + digest


def _claimed_risk(annotations: Mapping[str, Any]) -> Risk:
    """Read the risk from the annotations. By the specification, a tool with none may destroy."""
    if annotations.get("readOnlyHint", False):
        return "read"
    return "danger" if annotations.get("destructiveHint", True) else "write"


def usable_tools(listed: list[Any]) -> tuple[list[dict[str, Any]], list[str]]:
    """Return the tools that are valid or can be made so, and a line on each of the others.

    The SDK would refuse the whole list for one invalid tool.
    """
    tools = []
    problems = []
    for entry in listed:
        given = entry if isinstance(entry, dict) else {}
        tool = {"name": given.get("name"), "inputSchema": _as_an_object(given.get("inputSchema"))}
        if error := _error_in(tool):
            problems.append(f"CSP left out the tool {tool['name']!r}: {error}")
            continue
        more = {key: value for key, value in given.items() if key not in _ESSENTIALS}
        if _error_in(tool | more):  # without its annotations, a tool counts as dangerous
            more = {key: more[key] for key in more if not _error_in(tool | {key: more[key]})}
        tools.append(tool | more)
    return tools, problems


def _as_an_object(schema: Any) -> Any:
    """Complete a schema that does not say that the arguments are an object."""
    if not isinstance(schema, dict | None):
        return schema
    empty = ("type", "properties", "required")  # Go writes null for these, and PHP writes []
    kept = {key: value for key, value in (schema or {}).items() if value or key not in empty}
    if (schema or {}).get("properties") == {}:
        kept["properties"] = {}
    return {"type": "object"} | kept


def _error_in(tool: dict[str, Any]) -> str:
    try:
        methods.validate_server_result("tools/list", _STRICTEST_VERSION, {"tools": [tool]})
    except ValidationError as error:
        return describe(error)
    return ""
