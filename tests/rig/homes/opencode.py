"""A user of opencode with a GitHub Copilot subscription."""

from tests.rig.homes.common import KEY

MODEL = "github-copilot/claude-sonnet-4.6"
TURNED_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD")


def variables(url):
    return {f"OPENCODE_DISABLE_{name}": "1" for name in TURNED_OFF}


def files(home, work, url):
    return {
        ".config/opencode/opencode.json": {
            "autoupdate": False,
            "share": "disabled",
            "enabled_providers": ["github-copilot"],
            "model": MODEL,
            "small_model": MODEL,
            "permission": {"bash": {"touch *": "ask"}},  # by default it asks for no command
            "provider": {"github-copilot": {"options": {"baseURL": f"{url}/v1"}}},
        },
        ".local/share/opencode/auth.json": {
            "github-copilot": {"type": "oauth", "refresh": KEY, "access": KEY, "expires": 0}
        },
    }
