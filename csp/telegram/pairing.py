"""The code that lets one Telegram account in: good once, briefly, and for few guesses."""

import hashlib
import hmac
import re
import secrets
from typing import Literal

from pydantic import BaseModel

MINUTES = 10
TRIES_EACH = 5
TRIES_IN_ALL = 50

_LETTERS = "23456789ABCDEFGHJKMNPQRSTVWXYZ"  # none that looks like another
_LENGTH = 10  # 49 bits
_GUESS = re.compile(r"(?:/start +)?(\w{5})[- ]?(\w{5})", re.ASCII)


class PairingCode(BaseModel):
    digest: str
    expires: float
    misses: list[int] = []  # who made each

    def is_open(self, now: float) -> bool:
        return now < self.expires and len(self.misses) < TRIES_IN_ALL

    def judge(self, user: int, text: str, now: float) -> Literal["right", "wrong", "ignored"]:
        guess = _GUESS.fullmatch(text.strip())
        if not (guess and self.is_open(now) and self.misses.count(user) < TRIES_EACH):
            return "ignored"
        if hmac.compare_digest(_digest(guess[1] + guess[2]), self.digest):
            return "right"
        self.misses.append(user)
        return "wrong"


def offer(now: float) -> tuple[str, PairingCode]:
    """Return a new code, and what is stored of it."""
    code = "".join(secrets.choice(_LETTERS) for _ in range(_LENGTH))
    return f"{code[:5]}-{code[5:]}", PairingCode(digest=_digest(code), expires=now + 60 * MINUTES)


def _digest(code: str) -> str:
    return hashlib.sha256(code.upper().encode()).hexdigest()
