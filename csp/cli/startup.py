"""The points at which an extension can take part in starting a room, a gateway or a seat."""

from __future__ import annotations

from csp.cli.support.output import warn

TYPE_CHECKING = False  # every command loads this module, so it imports the rest only when used
if TYPE_CHECKING:
    from pathlib import Path

    from csp.config.csp_toml import Config
    from csp.gateway.main import Adapter
    from csp.storage.home import RoomHome


class StartupHooks:
    """The default hooks, which read csp.toml and add nothing."""

    orchestrator: str | None = None  # the seat that gets this role, once the settings are loaded

    def load_settings(self, is_standby: bool = False) -> Config:
        """Return the settings. `is_standby` is for a gateway that `csp up` has prepared."""
        from csp.config import csp_toml

        return csp_toml.load()

    def secret_files(self) -> list[Path]:
        """Return further files that `csp doctor` must find closed to other users."""
        return []

    def before_opening(self, room: RoomHome) -> None:
        """Called after `load_settings`, before the room's gateway is started."""

    def after_opening(self, room: RoomHome, was_open: bool = False) -> None:
        """Called once the room's gateway listens."""

    def before_seating(self) -> None:
        """Called before a seat's program inherits this process's environment."""

    def gateway_adapter(self) -> Adapter | None:
        """Return what adds further HTTP routes to the gateway."""
        return None


hooks = StartupHooks()


def warn_if_untrusted() -> None:
    """Say so if the project's csp.toml is ignored, because nobody has trusted it."""
    from csp.config import csp_toml

    if warning := csp_toml.untrusted_warning():
        warn(f"{warning} Continuing without it.")
