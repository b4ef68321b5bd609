"""The dotfiles and variables of an ordinary user who is signed in to each CLI."""

import json

KEY = "dummy-key-00000000000000000000"
CODEX = """\
model = "stub-model"
model_provider = "stub"
check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[model_providers.stub]
name = "stub"
base_url = "{url}/v1"
env_key = "STUB_API_KEY"
wire_api = "responses"

[projects."{work}"]
trust_level = "trusted"
"""


def variables(url):
    """Return dummy keys, the stub's address, and switches against phoning home."""
    return {
        "ANTHROPIC_API_KEY": KEY,
        "ANTHROPIC_BASE_URL": url,
        "STUB_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
        "DO_NOT_TRACK": "1",
        "METADATA_SERVER_DETECTION": "none",
        "NO_GCE_CHECK": "true",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def furnish(home, work, url):
    """Write the config files: provider, model and trust in `work`, but no hooks."""
    files = {
        ".claude.json": {
            "hasCompletedOnboarding": True,
            "hasSeenAutoDefaultNudge": True,  # else it offers to switch to auto mode
            "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
            "projects": {str(work): {"hasTrustDialogAccepted": True}},
        },
        ".claude/settings.json": {"permissions": {"defaultMode": "default"}},
        ".codex/config.toml": CODEX.format(url=url, work=work),
    }
    for name, content in files.items():
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
