"""All that exists for the sake of CSP 0.1's users. docs/guides/from-0.1.md is its manual.

It turns 0.1's variables, flags and routes into settings and method calls. `csp.cli.main` calls
`attach`, and nothing else imports this package. Every command loads this module, so the rest of the
package is imported only when it is used.
"""

from __future__ import annotations

from csp.cli import command_table, startup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from csp.config.csp_toml import Config
    from csp.gateway.main import Adapter
    from csp.storage.home import RoomHome


def attach() -> None:
    """Add 0.1's commands, and have the other commands obey its variables."""
    summary = "import a history file of CSP 0.1 into this room"
    command_table.add("import", summary, "csp.legacy.import_command", group="Set up")
    summary = "run a program as a seat, with the flags of CSP 0.1"
    command_table.add("old_sidecar", summary, "csp.legacy.sidecar_command")
    startup.hooks = _LegacyHooks()


class _LegacyHooks(startup.StartupHooks):
    _auth_token: str | None = None

    def load_settings(self, is_standby: bool = False) -> Config:
        if is_standby:
            from csp.legacy import port

            return port.applied_to(super().load_settings())
        from csp.legacy import variables

        settings, self._auth_token, self.orchestrator = variables.load()
        return settings

    def secret_files(self) -> list[Path]:
        from csp.legacy import variables

        file = variables.file()
        return [file] if file else []

    def before_opening(self, room: RoomHome) -> None:
        from csp.legacy import token

        token.install(room, self._auth_token)

    def after_opening(self, room: RoomHome, was_open: bool = False) -> None:
        from csp.legacy import port

        port.check_address(room, was_open)

    def before_seating(self) -> None:
        from csp.legacy import token

        token.take()

    def gateway_adapter(self) -> Adapter:
        from csp.legacy import routes

        return routes.adapter
