"""Which of a folder's files are worth indexing and safe to show, and their text."""

import os
import re
import stat

from csp.git.listing import is_secret
from csp.storage import files

MAX_BYTES = 1024 * 1024
_LONGEST_MEAN_LINE = 1000  # more is minified code, or data
_MADE_BY_TOOLS = re.compile(r"(?:\.lock|-lock\.(?:json|yaml)|\.min\.(?:js|css)|\.map|\bgo\.sum)\Z")
# A CLI may keep its conversation in the project, with private turns and sealed answers.
_CONVERSATIONS = re.compile(r"(?:^|/)(?:\.[^/]*history|\.[^/]+/(?:history|sessions|chats)/)")
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[^\0]{0,200}?[A-Za-z0-9+/]{40}"
)
_API_KEY = re.compile(  # of the kinds that say what they are
    r"""\b(?: (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{35} | xox[a-z]-[\w-]{20,} | csp_[\w-]{43}
    | (?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|hf_|npm_)(?=[\w-]{0,80}[0-9])[\w-]{30,} )""",
    re.VERBOSE | re.ASCII,
)


def text_of(path: str, name: str) -> str:
    """Return "" for one that is left out. It is judged by `name`, as a hit would show it."""
    lowered = name.lower()
    if is_secret(name) or _MADE_BY_TOOLS.search(lowered) or _CONVERSATIONS.search(lowered):
        return ""
    data = _read(path)
    encoding = files.encoding_of(data)
    if len(data) > MAX_BYTES or (encoding != "utf-16" and b"\0" in data):
        return ""
    text = data.decode(encoding, errors="replace").replace("\r\n", "\n")
    is_binary = "\0" in text or text.count("\ufffd") > len(text) / 10
    is_dense = len(text) > _LONGEST_MEAN_LINE * (text.count("\n") + 10)
    if is_binary or is_dense or _PRIVATE_KEY.search(text):
        return ""
    return _API_KEY.sub("[secret]", text)


def _read(path: str) -> bytes:
    """Since it was listed, it may have gone, or become a link or a pipe."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            is_regular = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
            return file.read(MAX_BYTES + 1) if is_regular else b""
    except OSError:
        return b""
