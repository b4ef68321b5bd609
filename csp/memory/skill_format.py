"""SKILL.md, as agentskills.io specifies it: YAML between two `---`, then Markdown. No I/O."""

import functools
import re
from typing import NamedTuple

from markdown_it import MarkdownIt
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from csp.protocol.errors import Refused
from csp.protocol.markdown import bounded
from csp.protocol.text import one_line

FILE_NAME = "SKILL.md"

_FRONT = re.compile(r"(?s)\A\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)")
_NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(?:-[a-z0-9]+)*")
_MAX_DESCRIPTION_CHARS = 1024
_SHELLS = ("sh", "bash", "shell")


class Heading(NamedTuple):
    name: str
    description: str


@functools.lru_cache(maxsize=512)  # asked before every prompt, and YAML is slow to parse
def heading_of(text: str, folder_name: str = "") -> Heading:
    if not (front := _FRONT.match(text)):
        raise Refused("it must start with `name:` and `description:` between two lines of ---")
    fields = _fields(front[1])
    name, description = fields.get("name") or folder_name, fields.get("description")
    if not (isinstance(name, str) and _NAME.fullmatch(name.lower())):
        raise Refused("its `name` must be up to 64 letters and digits, with single - between")
    if not (isinstance(description, str) and description.strip()):
        raise Refused("it needs a `description`, which says when to use it")
    return Heading(name.lower(), one_line(description, _MAX_DESCRIPTION_CHARS))


def commands_of(text: str) -> str:
    """Return its blocks of shell code, as one script."""
    blocks = (t for t in bounded(MarkdownIt()).parse(_FRONT.sub("", text)) if t.type == "fence")
    return "".join(block.content for block in blocks if block.info.strip().lower() in _SHELLS)


def _fields(front: str) -> dict[str, object]:
    try:
        fields = YAML(typ="base", pure=True).load(front)
    except (YAMLError, RecursionError):
        # Many have `description: Use when: ...`, which is no YAML, and which CLIs take.
        fields = dict(re.findall(r"(?m)^(\w+): +([^|>\s].*)$", front))
    return {str(k).lower(): v for k, v in fields.items()} if isinstance(fields, dict) else {}
