"""Get a seat and its token, before its agent starts or whenever the room opens."""

import contextlib
from pathlib import Path
from typing import Literal

from csp.client import rpc
from csp.config.profile_schema import Profile
from csp.protocol import methods
from csp.protocol.access import Credentials
from csp.protocol.errors import Unreachable
from csp.protocol.seats import AddSeat, AgentRole, TakeSeat
from csp.protocol.sidecar import Briefing, GetBriefing
from csp.seat.backend import Launch
from csp.storage import files
from csp.storage.home import RoomHome


def add_seat(
    room: RoomHome,
    name: str,
    profile: Profile,
    role: AgentRole,
    returns: bool = False,
    via: Literal["ssh"] | None = None,
) -> Credentials:
    wanted = AddSeat(
        name=name,
        profile=profile.name,
        role=role,
        literal=profile.literal,
        avoid=room.occupied_seats(),
        returns=returns,
        via=via,
    )
    return rpc.call_once(room, methods.ADD_SEAT, wanted)


class Enrollment:
    """A seat's name and token, and the conversation that it last had."""

    def __init__(
        self, room: RoomHome, launch: Launch, scratch: Path, via: Literal["ssh"] | None = None
    ) -> None:
        self.room = room
        self.name = launch.name  # the gateway may give it another
        self.token_file = scratch / "token"
        self._launch = launch
        self._via = via
        self._token: str | None = None
        self._session: str | None = ""
        self._transcript = ""
        if launch.seated:
            self._occupy(self.name, (room.tokens / self.name).read_text())

    @property
    def has_token(self) -> bool:
        return self._token is not None

    def token(self) -> str:
        """Return the seat's token, asking for a seat first if it has none. Blocks."""
        launch = self._launch
        if self.room.is_elsewhere and self.room.token() not in (self._token, ""):
            # It has been invited, perhaps again while it runs.
            wanted = TakeSeat(profile=launch.profile.name, literal=launch.profile.literal)
            rpc.call_once(self.room, methods.TAKE_SEAT, wanted)
            return self._occupy(self.name, self.room.token())
        if self._token is not None:
            return self._token
        self.room.check_is_here()
        seat = add_seat(
            self.room, self.name, launch.profile, launch.role, launch.revived, self._via
        )
        return self._occupy(seat.seat, seat.token)

    def _occupy(self, name: str, token: str) -> str:
        files.write_private(self.token_file, token)
        if self._token is None:
            self._lock = files.lock(self.room.seat_locks / name)  # held until this process ends
        self.name = name
        self._token = token
        return token

    def is_seated(self) -> bool:
        """Whether a gateway would still listen to this seat."""
        return self.room.is_open() and (self.room.tokens / self.name).exists()

    def last_session(self) -> str | None:
        """Return the id of the conversation that the seat's CLI last had."""
        return files.read_if_present(self.room.sessions / self.name)

    def last_transcript(self) -> str:
        """Return where that conversation was kept, if that is known."""
        return files.read_if_present(self.room.sessions / f"{self.name}.transcript") or ""

    def remember_session(self, session: str | None, transcript: str = "") -> None:
        if transcript and transcript != self._transcript:
            self._transcript = transcript
            with contextlib.suppress(OSError):
                files.write_private(self.room.sessions / f"{self.name}.transcript", transcript)
        if session != self._session:
            self._session = session
            with contextlib.suppress(OSError):  # then a restart begins a new conversation
                files.write_private(self.room.sessions / self.name, session or "")

    def briefing(self, is_for_launch: bool, lost: str = "") -> Briefing | None:
        """Join now, and return the briefing. None means that the room is not open."""
        with contextlib.suppress(Unreachable, TimeoutError):
            wanted = GetBriefing(is_for_launch=is_for_launch, lost=lost)
            return rpc.call_once(self.room, methods.BRIEFING, wanted, token=self.token())
        return None
