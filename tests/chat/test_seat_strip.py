"""The line above the chat's input that shows each seat's state."""

from datetime import UTC, datetime

import pytest
from rich.text import Text

from csp.chat.status_render import seat_strip
from csp.protocol.seats import SeatView


@pytest.mark.parametrize(
    ("stall", "shown"),
    [
        (None, "● ann busy 5s"),
        ("retrying", "● ann retrying after a limit or an error 5s"),
        ("usage_limit", "● ann at its usage limit 5s"),
    ],
)
def test_a_seat_that_waits_for_its_provider_is_not_shown_as_working(stall, shown):
    since, now = (datetime(2026, 1, 1, second=second, tzinfo=UTC) for second in (0, 5))
    seat = SeatView.model_construct(
        id="ann", state="busy", stall=stall, since=since.isoformat(), waiting=0, shared=False
    )
    assert seat_strip([seat], Text(), lambda _: "blue", now, 80).plain == shown
