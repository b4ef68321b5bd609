"""How a browser shows that it is signed in: it signs a challenge with a key that it cannot export.

A browser gives a cookie to every port of a host, and whatever a page has stored to the next server
on that page's port. So it holds no token. A proof, `TOKEN_ID~CHALLENGE~SIGNATURE`, works once,
within a minute, and only at the gateway process that made the challenge.
"""

import hmac
import secrets
from collections.abc import Callable, Collection

from csp.gateway.auth.tokens import TokenInfo, TokenStore

_CHALLENGE_SECONDS = 60


class BrowserProofs:
    def __init__(
        self, tokens: TokenStore, addresses: Collection[str], clock: Callable[[], float]
    ) -> None:
        """`addresses` are those at which the gateway listens."""
        self._tokens = tokens
        self._addresses = addresses
        self._clock = clock
        self._secret = secrets.token_bytes(32)
        self._used: dict[str, int] = {}  # each challenge that was answered, until it expires

    def challenge(self) -> str:
        """Return a new challenge. It is not stored, since anyone may ask for any number."""
        body = f"{int(self._clock()) + _CHALLENGE_SECONDS}-{secrets.token_hex(16)}"
        return f"{body}-{self._sign(body)}"

    def redeem(self, proof: str) -> TokenInfo | None:
        """Return the sign-in that this proves, if it is a valid proof that was not used before."""
        if not proof.isascii() or proof.count("~") != 2:
            return None
        token_id, challenge, signature = proof.split("~")
        token_info = self._tokens.named(token_id)
        if token_info is None or token_info.is_void or token_info.browser is None:
            return None
        # Another server may have that address now, and could pass challenges on to the browser.
        if token_info.browser.address not in self._addresses:
            return None
        expires = self._expiry_of(challenge)
        now = self._clock()
        if expires is None or expires < now or challenge in self._used:
            return None
        from csp.gateway.auth import signatures

        if not signatures.is_signed(challenge, signature, token_info.browser.public_key):
            return None
        self._used = {used: until for used, until in self._used.items() if until >= now}
        self._used[challenge] = expires
        return token_info

    def _expiry_of(self, challenge: str) -> int | None:
        """Return None for a challenge that this gateway did not make."""
        body, _, mac = challenge.rpartition("-")
        return int(body.partition("-")[0]) if hmac.compare_digest(mac, self._sign(body)) else None

    def _sign(self, body: str) -> str:
        return hmac.new(self._secret, body.encode(), "sha256").hexdigest()
