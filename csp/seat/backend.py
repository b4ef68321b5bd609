"""The interface of a backend, which does a seat's turns, and how a profile's backend is found."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from csp.config.csp_toml import Config
from csp.config.profile_schema import Profile
from csp.protocol.seats import AgentRole
from csp.protocol.sidecar import EndTurn
from csp.system import entry_points

if TYPE_CHECKING:
    from csp.seat.reply_store import Bookmark
    from csp.seat.runtime import SeatRuntime

_BUILT_IN = {
    "acp": "csp.acp_seat.backend:AcpBackend",
    "api": "csp.api_seat.backend:ApiBackend",
    "sidecar": "csp.sidecar.backend:SidecarBackend",
}


@dataclass(frozen=True)
class Launch:
    """What to run in a seat, and how it comes to be started."""

    name: str
    profile: Profile
    command: list[str]
    role: AgentRole = "agent"
    seated: bool = False  # the launcher has made the seat
    tidy: bool = False  # when told to end, also end all that the CLI has started
    revived: bool = False  # it had crashed, so any turn that it was in is still wanted
    resume: bool = False  # go on with the conversation that the seat last had


class Backend(ABC):
    """A way to do a seat's turns, offered as an entry point of the group `csp.backends`.

    The launcher loads the class to plan a room, so import large libraries only in `run`.
    """

    command_syntax: ClassVar[str] = "COMMAND"  # shown to a user who has given no command
    runs_a_program: ClassVar[bool] = True  # the command's first word is a path, or is on PATH
    resumes_conversations: ClassVar[bool] = False  # by itself, with no `resume` in the profile
    stores_conversations: ClassVar[bool] = False  # in the room's folder, so a move loses none
    has_access_level: ClassVar[bool] = False  # it works with CSP's own file and shell tools

    def check(self, command: list[str], config: Config) -> None:  # noqa: B027
        """Raise CspError if the seat could not start. This runs before any pane is opened."""

    @abstractmethod
    def run(self, seat: "SeatRuntime") -> int:
        """Do the seat's turns in this terminal until it ends, and return the exit status."""

    def recover_reply(self, ending: EndTurn, bookmark: "Bookmark") -> EndTurn | None:
        """Find the reply to a turn that this backend left open, if the agent finished it."""
        return None


def load_backend(name: str) -> Backend:
    backend: Backend = entry_points.load("csp.backends", name, Backend, _BUILT_IN)()
    return backend
