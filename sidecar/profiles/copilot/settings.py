"""Decide whether CSP can turn on Copilot CLI's extensions, which are off by default.

Copilot CLI has one switch for all extensions. CSP must not start code that the user's own launch
would not start, so it leaves the switch alone if an extension of someone else is installed.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from csp.sidecar.profiles.adapter import LaunchContext, text_of
from csp.sidecar.profiles.copilot import sessions

FEATURES_VARIABLE = "COPILOT_CLI_ENABLED_FEATURE_FLAGS"
FEATURE = "EXTENSIONS"  # `--experimental` turns on much more
_ENTRY_FILE = "extension.mjs"
_COMMENT = re.compile(r"(?m)^\s*//.*|(?<!\S)/\*[\s\S]*?\*/")
_EXPERIMENTAL = re.compile(r'"experimental"\s*:\s*true')
_DISABLED = re.compile(r'"extensions"\s*:\s*\{[^{}]*"mode"\s*:\s*"disabled"')


class ExtensionSettings:
    def __init__(self, context: LaunchContext, arguments: list[str], session: str | None) -> None:
        self._context = context
        self._arguments = arguments
        self._session = session  # the one that is resumed
        self._sessions = sessions.folder_of(context.environment)
        self._home = self._sessions.parent
        self._text = _COMMENT.sub("", text_of(self._home / "settings.json"))

    @property
    def are_on(self) -> bool:
        """Whether the user has turned extensions on."""
        features = self._context.environment.get(FEATURES_VARIABLE, "").split(",")
        flags = (*self._context.wrapper_arguments, *self._arguments)
        if FEATURE in features:
            return True
        if "--no-experimental" in flags:
            return False
        return "--experimental" in flags or bool(_EXPERIMENTAL.search(self._text))

    def obstacle(self) -> str:
        """Return why CSP's extension cannot be loaded, or "" if it can."""
        if _DISABLED.search(self._text):
            return "you have disabled its extensions"
        if not self.are_on and (other := next(self._installed(), None)):
            return f"turning on its extensions would also run {other}"
        return ""

    def _installed(self) -> Iterator[Path]:
        """Yield the extensions of the project, the user, the session and the plugins."""
        moves, _ = self._context.take_option(self._arguments, "-C")
        start = Path(*moves[-1:]).resolve()
        owners = [folder / ".github" for folder in (start, *start.parents)]
        owners.append(self._home)
        if self._session:
            owners.append(self._sessions / self._session)
        for owner in owners:
            yield from owner.glob(f"extensions/*/{_ENTRY_FILE}")
        plugins, _ = self._context.take_option(self._arguments, "--plugin-dir")
        for folder in (self._home / "installed-plugins", *(start / name for name in plugins)):
            yield from folder.rglob(_ENTRY_FILE)
