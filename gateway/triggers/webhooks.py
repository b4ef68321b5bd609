"""Check a webhook's signature, in the scheme of Standard Webhooks or GitHub, and read its body."""

import base64
import binascii
import contextlib
import hashlib
import hmac
import json
import re
from collections.abc import Mapping
from urllib.parse import parse_qsl

from csp.protocol.errors import Code, Refused

TOLERANCE_SECONDS = 300
_ENCODED = "whsec_"  # starts a secret that is in base64
_FORM = "application/x-www-form-urlencoded"
_EVENT = re.compile(r"[a-z][a-z0-9_]{0,39}")
_FORM_FIELDS = re.compile(r"[\w.%+*~\[\]-]+=[^\s{}\"]*")


def verify(scheme: str, headers: Mapping[str, str], body: bytes, secret: str, now: float) -> str:
    """Return what marks this delivery. Only what is signed goes into that, so none can be faked.

    The caller cannot choose the scheme: what is signed in one could be sent again in the other.
    """
    if scheme == "github":
        expected = hmac.new(secret.encode(), body, "sha256").hexdigest()
        _compare([headers.get("X-Hub-Signature-256", "")], f"sha256={expected}")
        return hashlib.sha256(body).hexdigest()
    name = headers.get("webhook-id", "")
    sent = headers.get("webhook-timestamp", "")
    signed = f"{name}.{sent}.".encode(errors="replace") + body
    expected = base64.b64encode(hmac.digest(_key(secret), signed, "sha256")).decode()
    _compare(headers.get("webhook-signature", "").split() if name else [], f"v1,{expected}")
    if not (sent.isdecimal() and len(sent) < 15 and abs(int(sent) - now) <= TOLERANCE_SECONDS):
        cause = f"Its webhook-timestamp is more than {TOLERANCE_SECONDS} s from now."
        raise Refused(cause, Code.UNAUTHENTICATED)
    return hashlib.sha256(b"id " + name.encode(errors="replace")).hexdigest()


def unsigned() -> Refused:
    return Refused("There is no such webhook, or the signature is wrong.", Code.UNAUTHENTICATED)


def _compare(given: list[str], expected: str) -> None:
    if not any(hmac.compare_digest(g.encode(errors="replace"), expected.encode()) for g in given):
        raise unsigned()


def _key(secret: str) -> bytes:
    if secret.startswith(_ENCODED):
        with contextlib.suppress(binascii.Error):
            return base64.b64decode(secret.removeprefix(_ENCODED) + "==") or secret.encode()
    return secret.encode()


def text_of(body: bytes, content_type: str, charset: str | None) -> str:
    """Decode a body. curl labels any body a form, so it must also look like one to count as one."""
    try:
        text = body.decode(charset or "utf-8", errors="replace")
    except (LookupError, UnicodeError):  # no such charset, or none for text
        return text_of(body, content_type, None)
    if content_type != _FORM or not _FORM_FIELDS.fullmatch(text.strip()):
        return text
    match parse_qsl(text.strip(), keep_blank_values=True, encoding=charset or "utf-8"):
        case [("payload", payload)]:  # how GitHub and Slack wrap their JSON
            return payload
        case fields:
            return "\n".join(f"{name}={value}" for name, value in fields)


def with_its_event(event: str | None, text: str) -> str:
    """Put GitHub's name for the event first. Its header is unsigned, so only a name is taken."""
    return f"Event: {event}\n{text}" if event and _EVENT.fullmatch(event) else text


def is_githubs_ping(event: str | None, text: str) -> bool:
    """Whether this is GitHub's test call. The header is unsigned, so the body counts too."""
    if event == "ping":
        return True
    try:
        payload = json.loads(text)
    except (ValueError, RecursionError):
        return False
    return isinstance(payload, dict) and {"zen", "hook_id"} <= payload.keys()
