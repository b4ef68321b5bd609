"""Settings that make the CLIs use less CPU, and do not change what they tell CSP.

The conversations of 30 turns use only the tuning of the JavaScript engines, and `bin/test --newest`
uses nothing from here.
"""

import json

# JavaScriptCore, which runs opencode, optimises code and frees memory as if it ran for hours.
JAVASCRIPT_CORE = {
    "useFTLJIT": 0,
    "thresholdForJITAfterWarmUp": 2_000,
    "thresholdForOptimizeSoon": 30_000,
    "thresholdForOptimizeAfterWarmUp": 30_000,
    "thresholdForOptimizeAfterLongWarmUp": 30_000,
    "numberOfGCMarkers": 1,
    "smallHeapGrowthFactor": 4,
    "mediumHeapGrowthFactor": 3,
    "largeHeapGrowthFactor": 2,
}
# V8, which runs Gemini CLI, does the same. Most of these flags are not allowed in NODE_OPTIONS.
V8_FLAGS = (
    "--no-opt",
    "--no-wasm-tier-up",
    "--no-flush-bytecode",
    "--single-threaded-gc",
    "--min-semi-space-size=64",
    "--max-semi-space-size=64",
    "--initial-old-space-size=512",
)
ENGINE_VARIABLES = {
    **{f"BUN_JSC_{name}": str(value) for name, value in JAVASCRIPT_CORE.items()},
    "MIMALLOC_PURGE_DELAY": "-1",  # opencode keeps the memory that it has freed
}
# Without this variable, Gemini CLI loads all its code in a launcher, and again in a child.
NO_GEMINI_LAUNCHER = "GEMINI_CLI_NO_RELAUNCH"
# opencode's own entry for the rig's model. Its whole catalogue has thousands of models.
SONNET = {
    "id": "claude-sonnet-4.6",
    "name": "Claude Sonnet 4.6",
    "family": "claude-sonnet",
    "release_date": "2026-02-17",
    "attachment": True,
    "reasoning": True,
    "tool_call": True,
    "temperature": True,
    "modalities": {"input": ["text", "image", "pdf"], "output": ["text"]},
    "limit": {"context": 200_000, "input": 168_000, "output": 32_000},
    "provider": {"npm": "@ai-sdk/anthropic", "api": "https://api.githubcopilot.com/v1"},
    "cost": {"input": 3, "output": 15, "cache_read": 0.3, "cache_write": 3.75},
}
COPILOT = {
    "id": "github-copilot",
    "name": "GitHub Copilot",
    "env": ["GITHUB_TOKEN"],
    "npm": "@ai-sdk/openai-compatible",
    "api": "https://api.githubcopilot.com",
    "models": {SONNET["id"]: SONNET},
}
CATALOGUE = ".cache/opencode/one-model.json"
# The same for Kilo CLI, which is a fork of opencode.
KILOS_SONNET = {name: value for name, value in SONNET.items() if name != "provider"} | {
    "id": "anthropic/claude-sonnet-4.6",
    "limit": {"context": 1_000_000, "output": 128_000},
}
OPENROUTER = {
    "id": "openrouter",
    "name": "OpenRouter",
    "env": ["OPENROUTER_API_KEY"],
    "npm": "@openrouter/ai-sdk-provider",
    "api": "https://openrouter.ai/api/v1",
    "models": {KILOS_SONNET["id"]: KILOS_SONNET},
}
KILOS_CATALOGUE = ".cache/kilo/one-model.json"
SETTINGS = {  # by the path of their file in the home folder
    CATALOGUE: {COPILOT["id"]: COPILOT},
    # At each start, opencode runs npm unless it has this lock file and a node_modules folder.
    ".config/opencode/package-lock.json": {
        "packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}
    },
    ".config/opencode/node_modules/.package-lock.json": {},
    ".config/opencode/opencode.json": {"snapshot": False},  # git commands for its /undo
    ".local/state/opencode/kv.json": {"animations_enabled": False},
    KILOS_CATALOGUE: {OPENROUTER["id"]: OPENROUTER},
    ".config/kilo/package-lock.json": {
        "packages": {"": {"dependencies": {"@kilocode/plugin": "*"}}}
    },
    ".config/kilo/node_modules/.package-lock.json": {},
    ".config/kilo/kilo.json": {"snapshot": False},
    ".local/state/kilo/kv.json": {"animations_enabled": False},
    # For each suggestion, Qwen Code compiles the schemas of all its tools again.
    ".qwen/settings.json": {"ui": {"enableFollowupSuggestions": False}},
    ".gemini/settings.json": {"ui": {"showSpinner": False}},
}
CODEX_SETTINGS = "\n[tui]\nanimations = false\n"


def variables(home):
    return {
        "OPENCODE_MODELS_PATH": str(home / CATALOGUE),
        "KILO_MODELS_PATH": str(home / KILOS_CATALOGUE),
        "KILO_DISABLE_DEFAULT_PLUGINS": "1",  # the code index, and logins to other providers
        NO_GEMINI_LAUNCHER: "true",
        "QWEN_CODE_NO_RELAUNCH": "true",  # likewise
    }


def add_to(home):
    """Add the settings to a home folder that `home.furnish` has written."""
    for name, settings in SETTINGS.items():
        path = home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        earlier = json.loads(path.read_text()) if path.exists() else {}
        path.write_text(json.dumps(earlier | settings))
    with (home / ".codex/config.toml").open("a") as config:
        config.write(CODEX_SETTINGS)
