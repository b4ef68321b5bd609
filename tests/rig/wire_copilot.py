"""OpenAI chat completions, as Copilot CLI speaks it."""

import re

from tests.rig import wire_chat
from tests.rig.wire import Json, Request
from tests.rig.wire_chat import limit as limit
from tests.rig.wire_chat import shell as shell
from tests.rig.wire_chat import stream as stream
from tests.rig.wire_chat import whole as whole

# What Copilot CLI itself adds to a prompt.
_ADDED = re.compile(
    r"\A<current_datetime>.*?</current_datetime>\n\n|\n*<system_reminder>.*?</system_reminder>",
    re.DOTALL,
)
_SUMMARISE = "Please create a detailed summary of the conversation so far"


def parse(path: str, body: Json) -> Request:
    request = wire_chat.parse(path, body)
    request.system += [found for text in request.text for found in _ADDED.findall(text)]
    request.text = list(filter(None, (_ADDED.sub("", text) for text in request.text)))
    if any(text.startswith(_SUMMARISE) for text in request.text):
        request.main = False
        request.stock_answer = "Stub summary"
    return request
