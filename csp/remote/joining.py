"""Take up an invitation, and give it up again."""

import hashlib
import shutil
import ssl

from pydantic import ValidationError

from csp.client import http_sync
from csp.client.address import SILENCE_SECONDS, Address
from csp.protocol.access import SignInResult
from csp.protocol.errors import CspError, Refused
from csp.protocol.names import HUMAN, first_free, seat_id
from csp.security.invitation import Invitation
from csp.storage import files, locations
from csp.storage.home import Membership, RoomHome

_ANSWER_SECONDS = 30.0


def join(invitation: Invitation, name: str | None) -> RoomHome:
    """Return the room as this machine knows it from now on: by `name`, or else as ROOM-SEAT."""
    if name and not _is_free(wanted := RoomHome.find(name), invitation):
        raise CspError(f"This machine has a room {wanted.name} already. Choose another --room.")
    files.private_folder(
        locations.state_folder()
    )  # what can fail must do so before the code is spent
    try:
        certificate = _pinned_certificate(invitation)
        address, body = Address(invitation.url, certificate), {"code": invitation.code}
        answer = http_sync.post(address, "/enter", "", body, _ANSWER_SECONDS)
        admitted = SignInResult.model_validate(answer)
    except ValidationError:
        raise CspError(
            f"What answers at {invitation.url} is no room of CSP's. Ask for a new invitation."
        ) from None
    except (OSError, ValueError) as error:
        cure = "Is the room open, and is that the address in its [remote] settings?"
        raise CspError(f"Cannot join at {invitation.url}: {error}. {cure}") from None
    seat = HUMAN if admitted.seat == HUMAN else seat_id(admitted.seat)
    membership = Membership(invitation.url, seat, admitted.role, certificate)
    with files.lock(locations.state_folder() / "rooms.lock"):
        taken = (room.name for room in RoomHome.every() if not _is_free(room, invitation))
        room = RoomHome.find(name or first_free(f"{admitted.room[:27]}-{seat}", taken))
        room.become_member(membership, admitted.token)
    return room


def leave(room: RoomHome, membership: Membership) -> bool:
    """Forget the room. Return whether its token is void now, which a seat cannot bring about."""
    if room.occupied_seats():
        raise CspError(f"{membership.seat} is still running. End it first.")
    address = Address(membership.url, membership.certificate)
    try:
        http_sync.post(address, "/leave", room.token(), {}, _ANSWER_SECONDS)
        is_void = True
    except Refused as error:
        is_void = error.is_auth_failure
    except (OSError, ValueError):
        is_void = False
    shutil.rmtree(room.path)
    return is_void


def _is_free(room: RoomHome, invitation: Invitation) -> bool:
    """A new invitation from the same address takes the place of the last."""
    membership = room.membership()
    return membership.url == invitation.url if membership else room.project() is None


def _pinned_certificate(invitation: Invitation) -> str | None:
    if invitation.pin is None:
        return None
    address = Address(invitation.url)
    shown = ssl.get_server_certificate((address.host, address.port), timeout=SILENCE_SECONDS)
    if hashlib.sha256(ssl.PEM_cert_to_DER_cert(shown)).hexdigest() != invitation.pin:
        raise CspError(
            f"{invitation.url} shows another certificate than the invitation names, so nothing "
            "was sent to it. Check the address with whoever invited you."
        )
    return shown
