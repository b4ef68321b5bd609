"""Bind a submit key for one launch, in the CLIs whose dialogs take Enter for a yes.

Each `for_` function returns variables for the CLI. The key is the `keys.submit` of its profile.
"""

import base64
import contextlib
import json
import os
from importlib import resources
from pathlib import Path

from csp.sidecar.profiles.adapter import LaunchContext
from csp.storage import files

_NODE_OPTIONS = "NODE_OPTIONS"
_PYTHONPATH = "PYTHONPATH"
_AIDERS_FOLDER = "python"
_TUI_CONFIG = "OPENCODE_TUI_CONFIG"


def for_gemini(context: LaunchContext) -> dict[str, str]:
    """It reads bindings only from the user's own file, so a module adds ours as it reads that.

    The module is passed as a URL, since the container of its sandbox would not have a file.
    """
    code = (resources.files(__package__) / "static" / "gemini_preload.mjs").read_bytes()
    option = f"--import=data:text/javascript;base64,{base64.b64encode(code).decode()}"
    return {_NODE_OPTIONS: f"{context.environment.get(_NODE_OPTIONS, '')} {option}".strip()}


def for_aider(context: LaunchContext) -> dict[str, str]:
    """It has no setting for keys, so a module adds ours to its main prompt."""
    code = (resources.files(__package__) / "static" / "aider_submit_key.py").read_text()
    (folder := context.scratch / _AIDERS_FOLDER).mkdir(exist_ok=True)
    files.write_private(folder / "sitecustomize.py", code)
    paths = [str(folder), context.environment.get(_PYTHONPATH, "")]
    return {_PYTHONPATH: os.pathsep.join(filter(None, paths))}


def is_bound_in_aider(context: LaunchContext) -> bool:
    """Python does not load the module under `-E`, or behind a wrapper that replaces PYTHONPATH."""
    return os.path.exists(context.scratch / _AIDERS_FOLDER / "bound")


def for_opencode(context: LaunchContext) -> dict[str, str]:
    """Bind nothing where that would replace the user's own file or binding."""
    if context.environment.get(_TUI_CONFIG) or _has_bound_opencodes_submit(context):
        return {}
    path = context.scratch / "tui.json"
    files.write_private(path, json.dumps({"keybinds": {"prompt_submit": "ctrl+alt+shift+f11"}}))
    return {_TUI_CONFIG: str(path)}


def _has_bound_opencodes_submit(context: LaunchContext) -> bool:
    folder = Path(context.environment.get("XDG_CONFIG_HOME") or context.home / ".config")
    for name in ("tui.json", "tui.jsonc"):
        with contextlib.suppress(OSError):
            if b'"prompt_submit"' in (folder / "opencode" / name).read_bytes():
                return True
    return False
