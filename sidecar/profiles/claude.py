"""Claude Code's flags. It keeps only the last of a repeated flag, so the user's are merged in."""

import json
from pathlib import Path
from typing import Any

from csp import files
from csp.protocol.errors import CspError
from csp.sidecar.profiles.adapter import Adapter, Wiring, take_option


class Cli(Adapter):
    takes_briefing = True

    def arguments(self, given: list[str]) -> list[str]:
        return _wire(given, self.wiring)


def _wire(arguments: list[str], wiring: Wiring) -> list[str]:
    given, arguments = take_option(arguments, "--settings")
    settings = _read_settings(given[-1]) if given else {}
    for event in wiring.hook_events:
        group = {"hooks": [{"type": "command", "command": wiring.hook_command}]}
        settings.setdefault("hooks", {}).setdefault(event, []).append(group)
    # A file, since the user's settings can hold keys, and anyone can read a command line.
    settings_file = wiring.scratch / "settings.json"
    files.write_private(settings_file, json.dumps(settings))
    flags = ["--settings", str(settings_file)]
    if wiring.briefing:
        texts, arguments = take_option(arguments, "--append-system-prompt")
        paths, arguments = take_option(arguments, "--append-system-prompt-file")
        own = [*texts[-1:], *(files.read_settings(Path(path)) for path in paths[-1:])]
        flags += ["--append-system-prompt", "\n\n".join([*own, wiring.briefing])]
    return [*flags, *arguments]


def _read_settings(value: str) -> dict[str, Any]:
    text = value if value.lstrip().startswith("{") else files.read_settings(Path(value))
    try:
        return dict(json.loads(text))
    except (ValueError, TypeError) as error:
        raise CspError(f"The value of --settings is not a JSON object: {error}") from None
