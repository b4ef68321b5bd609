"""Turn a server's list into tools that any model API takes, each with its tier. Pure."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from typing import Any

from csp.config.mcp_servers import SEPARATOR, ServerConfig, ServerTool
from csp.protocol.text import plain
from csp.protocol.tools import Risk

MAX_NAME_CHARS = 64 - len("mcp__csp__")  # the APIs' limit, less what a CLI puts in front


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
    """A name that has to change ends in a digest of the original.

    So it depends on no other tool, and an approval cannot pass to another when the list changes.
    """
    name = f"{server}{SEPARATOR}{own_name}"
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if safe == name and len(name) <= MAX_NAME_CHARS:
        return name
    digest = "_" + hashlib.sha256(own_name.encode()).hexdigest()[:6]
    return safe[: MAX_NAME_CHARS - len(digest)] + digest


def _claimed_risk(annotations: Mapping[str, Any]) -> Risk:
    """By the specification, a tool that says nothing writes, and may destroy."""
    if annotations.get("readOnlyHint", False):
        return "read"
    return "danger" if annotations.get("destructiveHint", True) else "write"
