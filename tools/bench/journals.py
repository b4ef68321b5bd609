"""Journals like a real room's, made by the gateway's own rules."""

import random
import time

from csp.gateway.journal.replay import HEADER
from tests.support.room import PureRoom

AGENTS = ("ada", "bo", "cy")
_VOCABULARY = "the a cache test should we fails because of lock and in `parse()` retry — it file"


def lines(count):
    """Return the header and at least `count` records. Any beginning of them is a journal too."""
    chance, room = random.Random(0), PureRoom(*AGENTS)
    room.time = time.time() - count * 10
    while len(room.records) < count:
        _converse(room, chance)
    return [HEADER, *(record.model_dump_json().encode() + b"\n" for record in room.records)]


def _converse(room, chance):
    """The human asks one agent or all. Some are busy, and some ask another before they answer."""
    asked = chance.choice([AGENTS, *([name] for name in AGENTS)])
    if chance.random() < 0.2:
        room.report(asked[0], "busy")
    room.send(prose(chance, 25), to=list(asked), key=_key(chance))
    room.report(asked[0], "idle")
    while awake := room.awake():
        name, reply = awake[0], prose(chance, 150)
        if chance.random() < 0.1:
            reply += f"\n@{chance.choice([other for other in AGENTS if other != name])} agreed?"
        room.claim(name)
        room.progress(name, "submitted")
        room.wait(10)
        room.reply(name, reply, key=_key(chance))


def prose(chance, mean_words):
    count = 1 + int(chance.expovariate(1 / mean_words))
    return " ".join(chance.choices(_VOCABULARY.split(), k=count))


def _key(chance):
    return chance.randbytes(16).hex()
