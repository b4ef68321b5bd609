"""What a client is shown, for tests that have no gateway."""

from csp.protocol.messages import MessageView

_REPLY = {
    "seq": 7,
    "timestamp": "2027-01-01T12:00:00+00:00",
    "sender": "ann",
    "to": ["human"],
    "to_all": False,
    "content": "Done.",
    "source": "hook",
    "is_markdown": True,
    "answers": [],
    "turn": None,
    "late": False,
    "urgent": False,
    "deliveries": {},
    "reasons": {},
}


def reply(**fields):
    return MessageView(**_REPLY | fields)
