"""Read SKILL.md: YAML between two `---`, then Markdown. No I/O.

agentskills.io specifies the format, but many published skills stray from it, and agent CLIs load
them all the same. So whatever is missing or malformed is taken from the folder or from the text.
"""

import functools
import itertools
import re
import textwrap
import unicodedata
from typing import TYPE_CHECKING, NamedTuple

from csp.protocol.errors import Refused
from csp.protocol.text import one_line, plain

if TYPE_CHECKING:  # a room without skills never loads the parsers
    from markdown_it.token import Token

FILE_NAME = "SKILL.md"

# A licence in a comment, a title or a code fence can stand before it.
_FRONT_MATTER = re.compile(
    r"\A(?:\s|<!--(?:[^-]|-(?!->)){0,4000}-->|#[^\n]*\n|`{3,}\w*\n){0,200}?"
    r"-{3,}[ \t]*\n(?=\s*(?:#[^\n]*\n\s*){0,20}[\w\"'-]+[ \t]*[:\uff1a])"
    r"(?P<fields>(?s:.*?))(?:\n[ \t]?(?:-{3,}|\.{3})[ \t]*(?:\n|\Z)|\Z)"
)
_KEY = re.compile(r"(?m)^([A-Za-z][\w-]*)[ \t]*[:\uff1a]")
_BLOCK_MARK = re.compile(r"\A[|>][-+]?\s")
_STANDARD_NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(?:-[a-z0-9]+)*")
_DESCRIBING_KEYS = ("description", "when_to_use", "when-to-use", "summary")
_MAX_NAME_CHARS = 64
_MAX_DESCRIPTION_CHARS = 1024
_MOST_CHARS_PARSED = 16_000  # of the YAML, and of the Markdown: parsing holds up the room
_SHELLS = ("sh", "bash", "shell")


class Heading(NamedTuple):
    name: str
    description: str
    title: str  # its `name` as it is written, if it has one
    is_offered: bool  # False if its author wants it loaded only when a human asks for it


@functools.lru_cache(maxsize=512)  # asked before every prompt, and YAML is slow to parse
def heading_of(text: str, folder_name: str = "") -> Heading:
    text = plain(text)  # it may have been copied from a terminal, with its colours
    front = _FRONT_MATTER.match(text)
    fields = _fields(front["fields"][:_MOST_CHARS_PARSED]) if front else {}
    title = fields.get("name", "").strip()
    is_standard = _STANDARD_NAME.fullmatch(title.lower())
    name = title.lower() if is_standard else name_for(folder_name) or name_for(title)
    if not name:
        raise Refused("it must start with `name:` and `description:` between two lines of ---")
    stated = next(filter(None, (fields.get(key, "").strip() for key in _DESCRIBING_KEYS)), "")
    description = one_line(stated or _opening_of(_body_of(text)), _MAX_DESCRIPTION_CHARS)
    if not description:
        raise Refused("it needs a `description`, which says when to use it")
    is_offered = fields.get("disable-model-invocation", "").lower() not in ("true", "yes")
    return Heading(name, description, title, is_offered)


def name_for(words: str) -> str:
    """Return the words as a skill's name: in lower case, in any script, with `-` between them."""
    letters = unicodedata.normalize("NFKC", words).lower()
    spaced = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in letters)
    return "-".join(spaced.split())[:_MAX_NAME_CHARS].strip("-")


def commands_of(text: str) -> str:
    """Return its blocks of shell code, as one script."""
    blocks = (t for t in _tokens_of(_body_of(text)) if t.type == "fence")
    return "".join(block.content for block in blocks if block.info.strip().lower() in _SHELLS)


def _tokens_of(markdown: str) -> "list[Token]":
    from markdown_it import MarkdownIt

    from csp.parsing.markdown import bounded

    return bounded(MarkdownIt()).parse(markdown)


def _body_of(text: str) -> str:
    front = _FRONT_MATTER.match(text)
    return text[front.end() :] if front else text


def _opening_of(markdown: str) -> str:
    """Return the first paragraph, or failing that the first heading."""
    tokens = _tokens_of(markdown[:_MOST_CHARS_PARSED])
    for kind in ("paragraph_open", "heading_open"):
        for token, content in itertools.pairwise(tokens):
            if token.type == kind and not content.content.startswith(("![", "[![")):  # badges
                return content.content
    return ""


def _fields(front: str) -> dict[str, str]:
    """Parse the front matter, field by field if need be, so that one error costs no other field."""
    fields = _yaml_of(front)
    if not (isinstance(fields, dict) and "description" in fields):
        _, *parts = _KEY.split(textwrap.dedent(front))
        fields = {key: _value_of(rest) for key, rest in zip(parts[::2], parts[1::2], strict=True)}
    return {str(key).lower(): _as_text(value) for key, value in fields.items()}


def _value_of(written: str) -> object:
    """Parse one value. Text such as `Use when: ...` is no YAML, and is taken as it stands."""
    written = re.split(r"\n\n(?=\S)", written, maxsplit=1)[0]  # if the closing `---` is missing
    parsed = _yaml_of(f"key: {written}")
    if isinstance(parsed, dict) and isinstance(parsed.get("key"), str | list):
        return parsed["key"]
    text = _BLOCK_MARK.sub("", written.strip())
    return text[1:-1] if text[:1] in ("'", '"') and text.endswith(text[0]) else text


def _yaml_of(text: str) -> object:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return YAML(typ="base", pure=True).load(text)
    except (YAMLError, RecursionError, TypeError):  # the last is for a list as a key
        return None


def _as_text(value: object) -> str:
    """Flatten a value. A description can be a list of cases, or have a text for each language."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return " ".join(item for item in items if isinstance(item, str))
    return value if isinstance(value, str) else ""
