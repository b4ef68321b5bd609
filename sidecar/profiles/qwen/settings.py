"""What the user has set for Qwen Code. Its files may have comments, so they are read as text."""

import glob
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from csp.protocol.errors import CspError
from csp.sidecar.profiles.adapter import text_of
from csp.storage import files

TELEMETRY_PREFIX = "QWEN_TELEMETRY_"
VARIABLES = ("QWEN_HOME", "QWEN_RUNTIME_DIR", "HOME")  # they move its files
_SYSTEM_FOLDERS = ("/etc/qwen-code", "/Library/Application Support/QwenCode")
_SYSTEM_VARIABLES = ("QWEN_CODE_SYSTEM_SETTINGS_PATH", "QWEN_CODE_SYSTEM_DEFAULTS_PATH")
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


class QwenSettings:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._home = Path(environment.get("HOME") or Path.home())
        self._folder = self._path(environment.get("QWEN_HOME") or "~/.qwen")
        folders = (self._folder, *map(Path, (".qwen", *_SYSTEM_FOLDERS)))
        paths = [f / name for f in folders for name in ("settings.json", "system-defaults.json")]
        paths += [Path(moved) for name in _SYSTEM_VARIABLES if (moved := environment.get(name))]
        self._text = "\n".join(_without_comments(text_of(path)) for path in paths)

    def has(self, key: str) -> bool:
        return f'"{key}"' in self._text

    @property
    def has_chosen_telemetry(self) -> bool:
        """Whether the user has turned it on or off, or said where it goes."""
        folders = (Path.cwd(), *Path.cwd().parents, self._home, self._folder)
        variables = (text_of(f / name) for f in folders for name in (".env", ".qwen/.env"))
        names = " ".join([*variables, *self._environment])
        return self.has("telemetry") or TELEMETRY_PREFIX in names

    def transcript_of(self, session: str) -> Path | None:
        moved = re.findall(r'"runtimeOutputDir"\s*:\s*"([^"]+)"', self._text)
        moved.append(self._environment.get("QWEN_RUNTIME_DIR", ""))
        roots = [*map(self._path, filter(None, moved)), self._folder]
        pattern = f"projects/*/chats/{glob.escape(session)}.jsonl"
        return next((path for root in roots for path in root.glob(pattern)), None)

    def _path(self, text: str) -> Path:
        return self._home / text[2:] if text.partition("/")[0] == "~" else Path(text).absolute()


def mcp_servers_in(value: str) -> dict[str, Any]:
    """Read the value of `--mcp-config`, which is JSON or the path of a file."""
    text = value if value.lstrip().startswith("{") else files.read_settings(Path(value))
    try:
        config = dict(json.loads(_without_comments(text)))
        return dict(config.get("mcpServers", config))
    except (ValueError, TypeError) as error:
        raise CspError(f"The value of --mcp-config is not a JSON object: {error}") from None


def _without_comments(text: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda match: match[1] or "", text)
