"""How a CLI starts the room's MCP server, and how the sidecar knows that it has its tools."""

import shlex
from pathlib import Path

from csp.storage import files, home


class McpLaunch:
    def __init__(self, scratch: Path, seat_variables: dict[str, str]) -> None:
        """A script, since a CLI passes little or none of its environment on to a server."""
        self._mark, script = scratch / "mcp-starting", scratch / "mcp.sh"
        self.command = ["/bin/sh", str(script)]
        variables = seat_variables | {"CSP_HOME": str(home.state_folder())}
        lines = [
            f"true > {shlex.quote(str(self._mark))}",  # unlike `:`, it goes on if a sandbox refuses
            shlex.join(["export", *(f"{name}={value}" for name, value in variables.items())]),
            shlex.join(["exec", *home.csp_command("mcp", "--remove-when-ready", str(self._mark))]),
        ]
        files.write_private(script, "\n".join(lines) + "\n")

    @property
    def is_starting(self) -> bool:
        """A prompt that went in now would reach the model without the tools."""
        return self._mark.exists()
