"""What `csp up` and `csp add` ask about API seats, if someone is there to answer."""

from csp.config import access_levels, providers
from csp.config.csp_toml import Config
from csp.launcher.plan import SeatPlan
from csp.storage.home import RoomHome
from csp.system import extras


def instead_of_practice(settings: Config, may_ask: bool) -> list[str]:
    """Return the API seats that the user wants. A key costs money, so ask first."""
    if not (words := providers.with_a_key(settings)):
        return []
    print(f"No agent CLI is on PATH, but you have a key for {' and '.join(words)}.")
    if not (may_ask and extras.has("agent")):
        install = "" if extras.has("agent") else "csp install agent; "
        print(f"To use it, run: {install}csp up {' '.join(words)}")
        return []
    return (
        words
        if _answer("Add it to the room? Its usage is billed to the key. [y/N] ")[:1] == "y"
        else []
    )


def choose_levels(room: RoomHome, seats: list[SeatPlan]) -> None:
    for seat in (seat for seat in seats if not seat.host and seat.backend.has_access_level):
        if seat.name not in access_levels.chosen(room):
            print(f"Choose the access level of {seat.name}. Writes and commands need approval.")
            for level, meaning in access_levels.LEVELS.items():
                print(f"  {level:9}{meaning}")
            is_full = _answer("Level [limited]: ") in ("f", "full")
            access_levels.choose(
                room, seat.name, access_levels.Access(level="full" if is_full else "limited")
            )


def _answer(question: str) -> str:
    try:
        return input(question).strip().lower()
    except EOFError:
        return ""
