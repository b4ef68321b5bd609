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

import structlog
from pydantic import ValidationError

from csp.protocol.model import Model
from csp.protocol.names import HUMAN
from csp.storage import files

log = structlog.get_logger()


class BrowserKey(Model):
    """What a signed-in browser is known by. It is never given the token: see `proofs`."""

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


class _Scoped(Model):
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
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._grants: dict[str, TokenInfo] = {}  # by digest, so a look-up's timing says nothing
        for file in sorted(folder.glob("[!.]*")):
            try:
                self._load(file)
            except (ValidationError, OSError):
                log.warning("a token is unreadable or from a newer CSP, so void", file=str(file))
        self.revoke(*(grant for grant in self._grants.values() if grant.is_void))

    def all(self) -> list[TokenInfo]:
        return sorted((g for g in self._grants.values() if not g.is_void), key=lambda g: g.id)

    def find(self, token: str) -> TokenInfo | None:
        grant = self._grants.get(_digest(token))
        return None if grant is None or grant.is_void else grant

    def named(self, token_id: str) -> TokenInfo | None:
        return next((grant for grant in self._grants.values() if grant.id == token_id), None)

    def of(self, seat: str) -> str:
        """Return the seat's own token, making one if it has none."""
        token = (files.read_if_present(self._folder / seat) or "").strip()
        if self.find(token) is None:
            self.revoke(self.named(seat))
            files.write_private(self._folder / seat, token := _new_token())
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
        token, file = _new_token(), self._folder / f"{seat}.{secrets.token_hex(4)}.json"
        stored = _Scoped(
            sha256=_digest(token),
            scopes=tuple(scopes),
            expires=expires,
            device=device,
            browser=browser,
        )
        files.write_private(file, stored.model_dump_json())
        self._load(file)
        return file.stem, token

    def revoke(self, *grants: TokenInfo | None) -> None:
        self.void(*filter(None, grants))
        self.erase(*filter(None, grants))

    def void(self, *grants: TokenInfo) -> None:
        """Refuse them for as long as this gateway runs."""
        for grant in grants:
            grant.is_revoked = True
        self._grants = {key: grant for key, grant in self._grants.items() if not grant.is_revoked}

    def erase(self, *grants: TokenInfo) -> None:
        in_use = {grant.file for grant in self._grants.values()}
        for file in {grant.file for grant in grants} - in_use:
            file.unlink(missing_ok=True)

    def _load(self, file: Path) -> None:
        text = (files.read_if_present(file) or "").strip()
        created = datetime.fromtimestamp(file.stat().st_mtime, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        if file.suffix == ".json":
            scoped = _Scoped.model_validate_json(text.encode(errors="replace"))
            grant = TokenInfo(
                file.stem, file, created, scoped.scopes, scoped.expires, scoped.device
            )
            grant.browser = scoped.browser
            grant.is_revoked = scoped.was_a_cookie(grant.seat)
            self._grants[scoped.sha256] = grant
        elif text and file.suffix in ("", ".plain"):
            self._grants[_digest(text)] = TokenInfo(file.stem, file, created, None)


def _new_token() -> str:
    return "csp_" + secrets.token_urlsafe(32)


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
