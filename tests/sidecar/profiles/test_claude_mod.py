"""The sidecar's end of Claude Code's mod."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from csp.seat import scratch
from csp.sidecar.profiles.claude import mod as claude_mod
from csp.sidecar.routes import CallRefused, KeylessCall


@pytest.fixture
def mod(tmp_path):
    return claude_mod.ModServer(scratch.socket_path(tmp_path, "calls"))


@pytest.mark.parametrize(
    ("result", "is_final"),
    [
        ({"dropped": "UserPromptSubmit operation blocked by hook"}, True),
        ({"dropped": "the session was stopped and nobody has sent input since"}, False),
        ({"error": "$.prompt.submit is not available in this mode"}, False),
    ],
)
def test_the_keyboard_takes_over_unless_it_would_be_refused_too(mod, result, is_final):
    with ThreadPoolExecutor() as threads:
        calling = threads.submit(mod.call, KeylessCall("prompt", "hello"))
        mod.note_result({"id": mod.next_call("one")["id"], **result})
        with pytest.raises(CallRefused) as refused:
            calling.result()
    assert refused.value.is_final == is_final


def test_no_call_is_made_while_a_second_process_could_take_it(mod, monkeypatch):
    monkeypatch.setattr(claude_mod, "_POLL_SECONDS", 0)
    kinds = []
    for instance in ("one", "one", "two", "one"):
        mod.next_call(instance)
        kinds.append(mod.route.kind)
    monkeypatch.setattr(claude_mod, "_PRESENT_SECONDS", 0)  # the second has ended
    assert [*kinds, mod.route.kind] == ["prompt", "prompt", "keyboard", "keyboard", "prompt"]
