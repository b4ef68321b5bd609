"""Who may call, as one private file for each token.

tokens/SEAT           the seat's own, which its programs read
tokens/SEAT.ID.plain  a further one, put there for the gateway to accept
tokens/SEAT.ID.json   a scoped one. Only its digest is kept
"""

import hashlib
import secrets
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from csp.protocol.model import Model
from csp.protocol.names import HUMAN
from csp.storage import files
from csp.storage.logs import log


class BrowserKey(Model):
    """What a signed-in browser is known by. It never gets the token: see `browser_proofs`."""

    public_key: str
    address: str  # at which the gateway listened when it signed in


@dataclass(eq=False)
class TokenInfo:
    """What one token stands for."""

    id: str
    file: Path
    created: str
    scopes: tuple[str, ...] | None  # None: all that its seat's role may do
    expires: float | None = None  # seconds since 1970
    device: str = ""
    browser: BrowserKey | None = None
    is_revoked: bool = False
    connections: int = 0

    @property
    def is_void(self) -> bool:
        return self.is_revoked or (self.expires is not None and self.expires <= time.time())

    @property
    def is_chosen(self) -> bool:
        return self.file.suffix == ".plain"

    @property
    def seat(self) -> str:
        return self.id.partition(".")[0]


class _StoredToken(Model):
    format: Literal["csp-token"] = "csp-token"
    version: Literal[1, 2] = 2
    sha256: str
    scopes: tuple[str, ...]
    expires: float | None = None
    device: str = ""
    browser: BrowserKey | None = None

    def was_a_cookie(self, seat: str) -> bool:
        """Whether version 1 gave it to a browser, which sent it to every server on the host.

        It did not record that. But `csp join` names no device, and takes an invitation to a seat
        of another name than those of `csp web`.
        """
        is_of_a_link = self.version == 1 and self.expires is not None
        return is_of_a_link and (bool(self.device) or seat in (HUMAN, "viewer"))


class TokenStore:
    """The tokens of one room, in memory and in its `tokens` folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._by_digest: dict[str, TokenInfo] = {}  # by digest, so a look-up's timing says nothing
        for file in sorted(folder.glob("[!.]*")):
            try:
                self._load(file)
            except (ValidationError, OSError):
                log.warning("a token is unreadable or from a newer CSP, so void", file=str(file))
        self.revoke(*(token_info for token_info in self._by_digest.values() if token_info.is_void))

    def all(self) -> list[TokenInfo]:
        return sorted((t for t in self._by_digest.values() if not t.is_void), key=lambda t: t.id)

    def find(self, token: str) -> TokenInfo | None:
        token_info = self._by_digest.get(digest_of(token))
        return None if token_info is None or token_info.is_void else token_info

    def named(self, token_id: str) -> TokenInfo | None:
        return next((each for each in self._by_digest.values() if each.id == token_id), None)

    def of(self, seat: str) -> str:
        """Return the seat's own token, making one if it has none."""
        token = (files.read_if_present(self._folder / seat) or "").strip()
        if self.find(token) is None:
            self.revoke(self.named(seat))
            token = _new_token()
            files.write_private(self._folder / seat, token)
            self._load(self._folder / seat)
        return token

    def issue(
        self,
        seat: str,
        scopes: list[str],
        expires: float | None = None,
        device: str = "",
        browser: BrowserKey | None = None,
    ) -> tuple[str, str]:
        """Return a new token's id, and the token, which cannot be had again."""
        token = _new_token()
        file = self._folder / f"{seat}.{secrets.token_hex(4)}.json"
        stored = _StoredToken(
            sha256=digest_of(token),
            scopes=tuple(scopes),
            expires=expires,
            device=device,
            browser=browser,
        )
        files.write_private(file, stored.model_dump_json())
        self._load(file)
        return file.stem, token

    def revoke(self, *token_infos: TokenInfo | None) -> None:
        self.void(*filter(None, token_infos))
        self.erase(*filter(None, token_infos))

    def void(self, *token_infos: TokenInfo) -> None:
        """Refuse them for as long as this gateway runs."""
        for token_info in token_infos:
            token_info.is_revoked = True
        self._by_digest = {key: t for key, t in self._by_digest.items() if not t.is_revoked}

    def erase(self, *token_infos: TokenInfo) -> None:
        in_use = {token_info.file for token_info in self._by_digest.values()}
        for file in {token_info.file for token_info in token_infos} - in_use:
            file.unlink(missing_ok=True)

    def _load(self, file: Path) -> None:
        text = (files.read_if_present(file) or "").strip()
        created = datetime.fromtimestamp(file.stat().st_mtime, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        if file.suffix == ".json":
            scoped = _StoredToken.model_validate_json(text.encode(errors="replace"))
            facts = scoped.scopes, scoped.expires, scoped.device, scoped.browser
            token_info = TokenInfo(file.stem, file, created, *facts)
            token_info.is_revoked = scoped.was_a_cookie(token_info.seat)
            self._by_digest[scoped.sha256] = token_info
        elif text and file.suffix in ("", ".plain"):
            self._by_digest[digest_of(text)] = TokenInfo(file.stem, file, created, None)


def _new_token() -> str:
    return "csp_" + secrets.token_urlsafe(32)


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
