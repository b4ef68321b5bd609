"""The dotfiles and variables of an ordinary user who is signed in to each CLI.

Each CLI has a module here, with `files(home, work, url)` and `variables(url)`.
"""

import json
from importlib import import_module

from tests.rig.dialogue import CLIS

_MODULES = [import_module(f"{__name__}.{cli}") for cli in CLIS]


def variables(url):
    """Return dummy keys, the stub's address, and switches against phoning home."""
    found = {
        "DISABLE_TELEMETRY": "1",
        "DO_NOT_TRACK": "1",
        "METADATA_SERVER_DETECTION": "none",
        "NO_GCE_CHECK": "true",
        "AWS_EC2_METADATA_DISABLED": "true",
        "npm_config_offline": "true",
        "npm_config_registry": f"{url}/npm",
    }
    for module in _MODULES:
        found |= module.variables(url)
    return found


def furnish(home, work, url):
    """Write the config files: provider, model, trust in `work`, and the user's own hooks."""
    files = {".gitconfig": "[user]\nname = Rig\nemail = rig@example.invalid\n"}
    for module in _MODULES:
        files |= module.files(home, work, url)
    for name, content in files.items():
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
