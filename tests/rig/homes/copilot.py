"""A user of GitHub Copilot CLI in its offline mode, with their own provider and their own hook."""

from tests.rig import install
from tests.rig.homes.common import KEY

MODEL = "claude-sonnet-4.6"
# Copilot CLI reads a hook's decision from its output, and not from its exit status.
SEND_BACK = """if rm send-back 2>/dev/null; then
echo '{"decision": "block", "reason": "Run the tests first."}'; fi"""


def variables(url):
    return {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{url}/copilot/v1",
        "COPILOT_PROVIDER_API_KEY": KEY,
        "COPILOT_MODEL": MODEL,
        "COPILOT_PKG_CACHE_HOME": str(install.folder() / "copilot-cache"),
    }


def files(home, work, url):
    return {
        ".copilot/config.json": {"trustedFolders": [str(work)]},
        ".copilot/settings.json": {
            "hooks": {"agentStop": [{"type": "command", "bash": SEND_BACK}]}
        },
    }
