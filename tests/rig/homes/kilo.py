"""A user of Kilo CLI with an OpenRouter key."""

from tests.rig.homes.common import KEY

MODEL = "openrouter/anthropic/claude-sonnet-4.6"
TURNED_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "PRESENCE", "SESSION_INGEST")


def variables(url):
    switches = {f"KILO_DISABLE_{name}": "1" for name in TURNED_OFF}
    return switches | {
        "KILO_TELEMETRY_LEVEL": "off",
        "KILO_API_URL": f"{url}/kilo",
        # On a busy machine, Kilo would ask after 10 seconds whether to turn its snapshots off.
        "KILO_SNAPSHOT_TRACK_TIMEOUT_MS": "110000",
    }


def files(home, work, url):
    return {
        ".config/kilo/kilo.json": {
            "autoupdate": False,
            "share": "disabled",
            "enabled_providers": ["openrouter"],
            "model": MODEL,
            "small_model": MODEL,
            "permission": {"bash": {"touch *": "ask"}},  # by default it allows this command
            "provider": {"openrouter": {"options": {"baseURL": f"{url}/kilo/v1"}}},
        },
        ".local/share/kilo/auth.json": {"openrouter": {"type": "api", "key": KEY}},
    }
