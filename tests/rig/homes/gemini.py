"""A user of Gemini CLI with a hook. It has an API key, since Google must confirm a subscription."""

from tests.rig.homes.common import KEY, SEND_BACK


def variables(url):
    return {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url}


def files(home, work, url):
    return {
        ".gemini/settings.json": {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "hooks": {"AfterAgent": [{"hooks": [{"type": "command", "command": SEND_BACK}]}]},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        },
        ".gemini/trustedFolders.json": {str(work): "TRUST_FOLDER"},
    }
