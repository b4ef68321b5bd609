"""The dotfiles and variables of an ordinary user who is signed in to each CLI."""

import json

KEY = "dummy-key-00000000000000000000"
LIMITS = {"context": 1_000_000, "output": 8192}
OPENCODE_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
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
        "GEMINI_API_KEY": KEY,
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_TELEMETRY_ENABLED": "false",
        **{f"OPENCODE_DISABLE_{name}": "1" for name in OPENCODE_OFF},
        "npm_config_offline": "true",
        "npm_config_registry": f"{url}/npm",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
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
        ".gemini/settings.json": {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "model": {"name": "gemini-2.5-flash"},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "telemetry": {"enabled": False},
        },
        ".gemini/trustedFolders.json": {str(work): "TRUST_FOLDER"},
        ".config/opencode/opencode.json": {
            "autoupdate": False,
            "share": "disabled",
            "enabled_providers": ["stub"],
            "model": "stub/stub",
            "small_model": "stub/stub",
            "permission": {"bash": "ask"},
            "provider": {
                "stub": {
                    "npm": "@ai-sdk/openai-compatible",
                    "name": "Stub",
                    "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
                    "models": {"stub": {"name": "Stub", "limit": LIMITS}},
                }
            },
        },
        ".aider.conf.yml": {
            "model": "openai/stub-aider",
            "openai-api-base": f"{url}/v1",
            "openai-api-key": KEY,
            "analytics-disable": True,
            "check-update": False,
            "show-release-notes": False,
            "show-model-warnings": False,
            "gitignore": False,
        },
        # Without a fresh cache, aider tries to download one.
        ".aider/caches/model_prices_and_context_window.json": {"unused": {}},
        ".gitconfig": "[user]\nname = Rig\nemail = rig@example.invalid\n",
    }
    for name, content in files.items():
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
