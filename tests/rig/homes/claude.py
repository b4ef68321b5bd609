"""A subscriber of Claude Code, with hooks and a status line of their own."""

from tests.rig.homes.common import KEY, SEND_BACK

SETTINGS = {  # it names no model and no mode, so the defaults hold: Opus, and auto mode
    "permissions": {"ask": ["Bash(touch *)", "Bash(pytest *)", "Edit(**/*.py)"]},
    "hooks": {
        event: [{"hooks": [{"type": "command", "command": command}]}]
        for event, command in {
            "SessionStart": "true",
            "PreToolUse": "true",
            "Stop": SEND_BACK,
        }.items()
    },
    "statusLine": {"type": "command", "command": "echo 'main | my own status line'"},
}
LOGIN = {
    "accessToken": KEY,
    "refreshToken": KEY,
    "expiresAt": 4_102_444_800_000,
    "scopes": ["user:inference", "user:profile"],
    "subscriptionType": "max",
}


def variables(url):
    return {
        "ANTHROPIC_BASE_URL": url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }


def files(home, work, url):
    return {
        ".claude.json": {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
            "projects": {str(work): {"hasTrustDialogAccepted": True}},
        },
        ".claude/settings.json": SETTINGS,
        ".claude/.credentials.json": {"claudeAiOauth": LOGIN},
    }
