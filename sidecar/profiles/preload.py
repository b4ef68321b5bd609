"""Have Node run a module of CSP's before a CLI's own code."""

import base64
from pathlib import Path

from csp.sidecar.profiles.adapter import LaunchContext


def node_options(module: Path, context: LaunchContext) -> dict[str, str]:
    """Pass the module as a URL, since the container of a CLI's sandbox would not have the file."""
    code = base64.b64encode(module.read_bytes()).decode()
    option = f"--import=data:text/javascript;base64,{code}"
    return {"NODE_OPTIONS": f"{context.environment.get('NODE_OPTIONS', '')} {option}".strip()}
