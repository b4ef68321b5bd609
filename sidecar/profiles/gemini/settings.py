"""What the user has set for Gemini CLI. Its files may have comments, so they are read as text."""

import re
from collections.abc import Mapping
from pathlib import Path

from csp.sidecar.profiles.adapter import LaunchContext, text_of
from csp.sidecar.profiles.gemini import telemetry
from csp.sidecar.profiles.gemini.transcript import DEFAULT_THRESHOLD

_SYSTEM_FOLDERS = ("/etc/gemini-cli", "/Library/Application Support/GeminiCli")
_SYSTEM_VARIABLES = ("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH")


def home_of(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("GEMINI_CLI_HOME") or environment.get("HOME") or Path.home())


def setting_against_hooks(environment: Mapping[str, str]) -> str:
    """Name the setting that keeps the hook of `csp setup` from running. CSP has no other here."""
    folder = home_of(environment) / ".gemini"
    moved = environment.get(_SYSTEM_VARIABLES[0])
    if not (folder / "extensions" / "csp").is_dir():
        return ""
    system = [Path(moved)] if moved else [Path(f) / "settings.json" for f in _SYSTEM_FOLDERS]
    is_on = False
    for path in (*system, Path.cwd() / ".gemini/settings.json", folder / "settings.json"):
        text = re.sub(r"(?ms)^\s*(?://.*?$|/\*.*?\*/)", "", text_of(path))
        section = "".join(re.findall(r'"hooksConfig"\s*:\s*\{([^}]*)', text))
        if re.search(r'"disabled"\s*:\s*\[[^]]*"csp"', section):  # these lists add up
            return f"hooksConfig.disabled in {path}"
        if not is_on and re.search(r'"enabled"\s*:\s*false', section):
            return f"hooksConfig.enabled in {path}"
        is_on |= '"enabled"' in section  # the first that sets it decides
    return ""


class GeminiSettings:
    def __init__(self, context: LaunchContext) -> None:
        self._environment = context.environment
        self.home = home_of(self._environment)
        folders = (self.home / ".gemini", *map(Path, (".gemini", *_SYSTEM_FOLDERS)))
        paths = [path for folder in folders if folder.is_dir() for path in folder.glob("s*.json")]
        moved = filter(None, map(self._environment.get, _SYSTEM_VARIABLES))
        self._text = "\n".join(map(text_of, [*paths, *map(Path, moved)]))

    @property
    def names_policies(self) -> bool:
        return "policyPaths" in self._text

    @property
    def compression_threshold(self) -> float:
        """Return the lowest that any file has, since a briefing too early does no harm."""
        found = re.findall(r'"compressionThreshold"\s*:\s*(\d+(?:\.\d+)?)', self._text)
        return min([DEFAULT_THRESHOLD, *map(float, found)])

    @property
    def has_chosen_telemetry(self) -> bool:
        """Whether the user has turned it on or off, or said where it goes."""
        folders = (Path.cwd(), *Path.cwd().parents, self.home)
        variables = (text_of(f / name) for f in folders for name in (".env", ".gemini/.env"))
        names = " ".join([*variables, *self._environment])
        return '"telemetry"' in self._text or telemetry.PREFIX in names
