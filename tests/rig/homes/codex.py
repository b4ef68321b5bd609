"""The files of a user of Codex, with its default model and mode, and hooks of their own.

It has an API key, since Codex checks a subscription's account with OpenAI before it starts.
"""

import hashlib
import json

from tests.rig.homes.common import KEY, SEND_BACK

HOOKS = {"SessionStart": "session_start", "UserPromptSubmit": "user_prompt_submit", "Stop": "stop"}
CONFIG = """\
model = "gpt-6.3-astra"
model_provider = "stub"
check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[notice.model_migrations]  # for the tests of the older tool mode
"gpt-5.5" = "gpt-6-sol"

[model_providers.stub]
name = "OpenAI"  # by this name, it compacts as it does for most users
base_url = "{url}/v1"
env_key = "STUB_API_KEY"
wire_api = "responses"

[projects."{work}"]
trust_level = "trusted"
"""


def variables(url):
    return {"STUB_API_KEY": KEY}


def files(home, work, url):
    """Return them by their paths in the home folder. The user has reviewed the hooks."""
    config, hooks = CONFIG.format(url=url, work=work), {}
    for event, name in HOOKS.items():
        command = SEND_BACK if event == "Stop" else "true"
        handler = {"type": "command", "command": command, "timeout": 60, "async": False}
        hooks[event] = [{"hooks": [handler]}]
        identity = {"event_name": name, "hooks": [handler]}
        text = json.dumps(identity, sort_keys=True, separators=(",", ":"))
        config += f'\n[hooks.state."{home}/.codex/hooks.json:{name}:0:0"]\n'
        config += f'trusted_hash = "sha256:{hashlib.sha256(text.encode()).hexdigest()}"\n'
    return {".codex/config.toml": config, ".codex/hooks.json": {"hooks": hooks}}
