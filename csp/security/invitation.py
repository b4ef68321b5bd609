"""An invitation is a one-time link that also says which certificate to expect. No I/O."""

import re
from typing import NamedTuple

from csp.parsing.addresses import check_url
from csp.protocol.errors import CspError

_FORM = re.compile(
    r"(?P<url>[^?#]+)(?:\?pin=(?P<pin>[0-9a-f]{64}))?#(?P<code>[\w-]{22,})", re.ASCII
)


class Invitation(NamedTuple):
    url: str
    code: str
    pin: str | None  # the SHA-256 of a self-signed certificate

    def __str__(self) -> str:
        """A browser can open it too."""
        return f"{self.url}/{f'?pin={self.pin}' if self.pin else ''}#{self.code}"


def read(text: str) -> Invitation:
    """Parse an invitation. An error never repeats the text, since its code may still be good."""
    if not (parts := _FORM.fullmatch(text.strip())):
        raise CspError(
            "That is not a complete invitation. Copy everything that `csp invite` printed."
        )
    try:
        return Invitation(check_url(parts["url"]), parts["code"], parts["pin"])
    except ValueError as error:
        raise CspError(f"The invitation's address is invalid: {error}.") from None
