"""Join a room on another machine by an invitation, and leave it again."""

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
    # Whatever can fail must do so before the invitation's code is used up.
    files.private_folder(locations.state_folder())
    try:
        certificate = _pinned_certificate(invitation)
        address = Address(invitation.url, certificate)
        body = {"code": invitation.code}
        answer = http_sync.post(address, "/enter", "", body, _ANSWER_SECONDS)
        signed_in = SignInResult.model_validate(answer)
    except ValidationError:
        raise CspError(
            f"The server at {invitation.url} is not a CSP room. Ask for a new invitation."
        ) from None
    except (OSError, ValueError) as error:
        hint = "Is the room open, and is that the address in its [remote] settings?"
        raise CspError(f"Cannot join at {invitation.url}: {error}. {hint}") from None
    seat = HUMAN if signed_in.seat == HUMAN else seat_id(signed_in.seat)
    membership = Membership(invitation.url, seat, signed_in.role, certificate)
    with files.lock(locations.rooms_lock()):
        taken = (room.name for room in RoomHome.every() if not _is_free(room, invitation))
        room = RoomHome.find(name or first_free(f"{signed_in.room[:27]}-{seat}", taken))
        room.become_member(membership, signed_in.token)
    return room


def leave(room: RoomHome, membership: Membership) -> bool:
    """Forget the room. Return whether its token is revoked now, which a seat cannot do itself."""
    if room.occupied_seats():
        raise CspError(f"{membership.seat} is still running. Stop it first.")
    address = Address(membership.url, membership.certificate)
    try:
        http_sync.post(address, "/leave", room.token(), {}, _ANSWER_SECONDS)
        is_revoked = True
    except Refused as error:
        is_revoked = error.is_auth_failure
    except (OSError, ValueError):
        is_revoked = False
    shutil.rmtree(room.path)
    return is_revoked


def _is_free(room: RoomHome, invitation: Invitation) -> bool:
    """Whether the invitation may take this room's name. One from the same address replaces it."""
    membership = room.membership()
    return membership.url == invitation.url if membership else room.project() is None


def _pinned_certificate(invitation: Invitation) -> str | None:
    if invitation.pin is None:
        return None
    address = Address(invitation.url)
    shown = ssl.get_server_certificate((address.host, address.port), timeout=SILENCE_SECONDS)
    if hashlib.sha256(ssl.PEM_cert_to_DER_cert(shown)).hexdigest() != invitation.pin:
        raise CspError(
            f"{invitation.url} has a certificate that does not match the invitation, so nothing "
            "was sent to it. Check the address with the person who invited you."
        )
    return shown
