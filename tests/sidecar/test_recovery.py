"""What a seat's next sidecar hands in, after one that died."""

import json
import os
import subprocess
from datetime import UTC, datetime

import pytest

from csp.protocol.sidecar import EndTurn
from csp.seat.backend import Launch
from csp.seat.enrollment import Enrollment
from csp.seat.reply_store import ReplyStore
from csp.sidecar import hook, hook_server, profiles
from csp.sidecar.bookmarks import BookmarkWriter
from csp.sidecar.events import Event
from csp.sidecar.profiles import adapter as adapters
from csp.sidecar.turns import recovery
from csp.sidecar.turns.recovery import OpenTurn
from csp.storage.home import RoomHome

PROMPT = "[from human] the question"
TURN = OpenTurn(PROMPT, True, EndTurn(key="old-1", reply="", source="transcript", messages=[7]))
ASKED, OTHER = Event("prompt", PROMPT), Event("prompt", "my own question")


class Crash:
    """A sidecar that is in a turn, and whose successor looks at what it has left."""

    def __init__(self, folder, cli):
        room = RoomHome.create("shop")
        self.profile, self.folder = profiles.load(cli), folder
        room.tokens.mkdir()
        (room.tokens / "ann").write_text("a token")
        self._enrollment = Enrollment(room, Launch("ann", self.profile, [cli], seated=True), folder)
        self.adapter = adapters.adapter_class(self.profile)(
            adapters.LaunchContext([], "", None, folder)
        )
        self.adapter.transcript = str(folder / "transcript")
        self.store = ReplyStore(self._enrollment, "old")
        self.bookmarks = BookmarkWriter(self.store, self.profile, self.adapter)

    def begin(self):
        self.bookmarks.update([TURN])

    def write(self, *entries):
        now = {"timestamp": datetime.now(UTC).isoformat()}
        with open(self.adapter.transcript, "a") as file:
            file.writelines(
                f"{e if isinstance(e, str) else json.dumps(now | e)}\n" for e in entries
            )

    def successor(self):
        return ReplyStore(self._enrollment, "new")

    def recovered(self):
        return [(turn.key, turn.messages, turn.reply) for turn in self.successor().left_behind()]

    def close(self):
        self._enrollment._lock.close()


@pytest.fixture
def crash(tmp_path, request):
    crash = Crash(tmp_path, getattr(request, "param", "claude"))
    yield crash
    crash.close()


def claude(text, stop_reason="end_turn", model="a model"):
    blocks = [{"type": "text", "text": text}]
    message = {"id": text, "model": model, "content": blocks, "stop_reason": stop_reason}
    return {"type": "assistant", "message": message}


def codex(kind, **facts):
    return {"type": kind, "payload": facts}


def codex_says(text):
    content = [{"text": text}]
    return [
        codex("event_msg", item={"type": "AgentMessage", "content": content}),
        codex("response_item", type="message", role="assistant", content=content),
    ]


CODEX_BILL = codex("token_usage_record", usage={})
# For each CLI: its entries for a prompt, for work that goes on, and for a finished answer.
TRANSCRIPTS = {
    "claude": (
        [{"type": "user", "message": {"content": PROMPT}}],
        [
            claude("Let me look.", "tool_use"),
            {"type": "user", "message": {"content": [{"type": "tool_result"}]}},
            {"type": "user", "isMeta": True, "message": {"content": "A skill's text"}},
            claude("API Error", "end_turn", model="<synthetic>"),
        ],
        [claude("The answer.")],
    ),
    "codex": (
        [
            codex("event_msg", type="task_started"),
            codex("event_msg", item={"type": "UserMessage", "content": [{"text": PROMPT}]}),
        ],
        [*codex_says("Let me look."), codex("response_item", type="function_call"), CODEX_BILL],
        [*codex_says("The answer."), CODEX_BILL],
    ),
    "gemini": (
        [{"type": "user", "content": [{"text": PROMPT}]}],
        [{"type": "gemini", "content": "Let me look.", "toolCalls": [{"id": "one"}]}],
        [{"type": "gemini", "content": "The answer."}],
    ),
    "aider": (
        ["TO LLM 2026-01-01T00:00:00", f"USER {PROMPT}"],
        ["LLM RESPONSE 2026-01-01T00:00:00", "ASSISTANT A bad edit", "TO LLM 2026-01-01T00:00:00"],
        ["LLM RESPONSE 2026-01-01T00:00:00", "ASSISTANT The answer."],
    ),
}
each_cli = pytest.mark.parametrize("crash", TRANSCRIPTS, indirect=True)


@each_cli
def test_a_finished_reply_is_found_until_it_has_been_handed_in(crash):
    crash.begin()
    for entries in TRANSCRIPTS[crash.profile.name]:
        crash.write(*entries)
    crash.write('{"type": "cut sho')
    reply = "The answer." if crash.profile.name == "aider" else "Let me look.\n\nThe answer."
    assert crash.recovered() == crash.recovered() == [("old-1", [7], reply)]
    crash.successor().forget("old-1")
    assert crash.recovered() == []


@pytest.mark.parametrize("crash", ["codex"], indirect=True)
def test_a_recovered_reply_has_its_plan(crash):
    crash.begin()
    crash.write(*TRANSCRIPTS["codex"][0], *codex_says("Here it is."))
    crash.write(codex("event_msg", item={"type": "Plan", "text": "1. Do it\n"}), CODEX_BILL)
    assert crash.recovered() == [("old-1", [7], "Here it is.\n\n1. Do it")]


@each_cli
def test_words_on_the_way_to_an_answer_are_no_reply(crash):
    prompt, work, _ = TRANSCRIPTS[crash.profile.name]
    crash.begin()
    crash.write(*prompt, *work)
    assert crash.recovered() == []


@pytest.mark.parametrize("crash", ["claude", "codex", "gemini"], indirect=True)
def test_an_earlier_answer_to_the_same_words_is_not_posted_again(crash):
    prompt, _, answer = TRANSCRIPTS[crash.profile.name]
    crash.write(*(entry | {"timestamp": "2020-01-01T00:00:00Z"} for entry in prompt + answer))
    crash.begin()
    assert crash.recovered() == []


@pytest.mark.parametrize("crash", ["aider"], indirect=True)
def test_an_earlier_answer_in_the_same_second_is_not_posted_again(crash):
    prompt, _, answer = TRANSCRIPTS["aider"]
    crash.write(*prompt, *answer)
    crash.begin()
    assert crash.recovered() == []


@pytest.mark.parametrize("crash", ["generic"], indirect=True)
def test_replies_that_waited_for_the_gateway_are_handed_in_in_order(crash):
    for number in (9, 10, 11):
        crash.store.keep(EndTurn(key=f"old-{number}", reply=f"reply {number}", source="screen"))
    crash.store.forget("old-11")
    assert crash.recovered() == [("old-9", [], "reply 9"), ("old-10", [], "reply 10")]
    assert crash.store.left_behind() == []


def test_a_hook_that_found_no_sidecar_gives_the_reply(crash):
    def run_hook(reply):
        payload = json.dumps({"hook_event_name": "Stop", "last_assistant_message": reply})
        environment = os.environ | {hook.SOCKET_VARIABLE: str(crash.folder / "hooks")}
        subprocess.run(
            hook_server.COMMAND, shell=True, input=payload.encode(), env=environment, check=True
        )

    run_hook("Of an earlier turn.")
    crash.begin()
    run_hook("The answer.")
    run_hook("Of a private turn.")
    assert crash.recovered() == [("old-1", [7], "The answer.")]


@pytest.mark.parametrize(
    ("events", "reply"),
    [
        ([ASKED, Event("said", "public"), OTHER, Event("said", "private")], "public"),
        ([ASKED, OTHER, Event("said", "private")], None),
        ([OTHER, Event("said", "private")], None),
        ([ASKED, Event("said", "a draft"), Event("failure", "an error")], None),
    ],
)
def test_only_the_turns_own_words_are_its_reply(events, reply):
    ending = recovery.reply_in_transcript(TURN, events)
    assert (ending and ending.reply) == reply


@pytest.mark.parametrize(
    ("unheard", "reply"),
    [
        ([ASKED, Event("reply", "public")], "public"),
        ([OTHER, Event("reply", "private")], None),
        ([ASKED, Event("failure", "an error"), Event("reply", "private")], None),
    ],
)
def test_a_prompt_that_was_only_pasted_is_answered_once_a_hook_shows_it_taken(unheard, reply):
    ending = recovery.reply_in_hooks(TURN._replace(has_begun=False), unheard)
    assert (ending and ending.reply) == reply
