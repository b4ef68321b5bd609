"""What the readers make of the rarer entries in each CLI's transcript or event stream."""

import pytest

from csp.sidecar.profiles.claude import turns as claude
from csp.sidecar.profiles.codex import turns as codex
from csp.sidecar.profiles.codex.calls import OpenCalls
from csp.sidecar.profiles.opencode.turns import OpencodeTurnReader


def read(reader, *entries):
    return [event for entry in entries for event in reader.read(entry)]


def said(events):
    return [(event.means, event.text) for event in events]


def wrote(text, *blocks):
    content = [{"type": "text", "text": text}, *blocks]
    message = {"id": text, "content": content, "stop_reason": "end_turn"}
    return {"type": "assistant", "message": message}


@pytest.mark.parametrize(
    ("entry", "events"),
    [
        (wrote("More."), [("sent back", "Done.")]),
        ({"subtype": "compact_boundary"}, [("forgot", "")]),
        (
            {"type": "user", "message": {"content": "Next"}},
            [("ended", "Done."), ("prompt", "Next")],
        ),
    ],
)
def test_what_follows_an_answer_of_claudes(entry, events):
    assert said(read(claude.ClaudeTurnReader(), wrote("Done."), entry)) == events


def test_claudes_reply_names_the_work_that_goes_on_after_it():
    schedule = {"type": "tool_use", "name": "CronCreate", "input": {"prompt": "Look again"}}
    shell = {"type": "tool_use", "name": "Bash", "input": {"prompt": "no schedule"}}
    subagent = {"toolUseResult": {"isAsync": True, "agentId": "a1"}}
    entries = subagent, wrote("Started.", schedule, shell), {"subtype": "turn_duration"}
    (reply,) = read(claude.ClaudeTurnReader(), *entries)
    assert (reply.subagents, reply.scheduled) == (("a1",), ("Look again",))


def test_a_request_of_claudes_own_is_counted_under_the_model_that_it_was_sent_to():
    call = {"type": "model_call", "source": "compact"}
    reader = claude.UsageReader()
    assert not list(reader.usage_reports({"attachment": call | {"sent": {"model": "small"}}}))
    answered = {"uuid": "u", "attachment": call | {"came": {"usage": {"input_tokens": 9}}}}
    (usage,) = reader.usage_reports(answered)
    assert (usage.model, usage.spending.input_tokens) == ("small", 9)


def item(kind, text="", **facts):
    return {"item": {"type": kind, "content": [{"text": text}], **facts}}


@pytest.mark.parametrize(
    ("entries", "events"),
    [
        ([{"type": "task_complete"}], [("forgot", "")]),
        ([item("AgentMessage", "Soon.", delivery="async")], [("note", "Soon.")]),
        ([item("UserMessage", "Go"), {"type": "turn_aborted"}], [("prompt", "Go"), ("cancel", "")]),
    ],
)
def test_a_turn_of_codexs_without_a_reply(entries, events):
    assert said(read(codex.CodexTurnReader(), *entries)) == events


def test_only_codexs_answer_after_a_hook_sent_it_back_is_recovered():
    end = {"type": "task_complete", "last_agent_message": "42"}
    entries = [item("AgentMessage", "41"), item("HookPrompt"), end]
    events = codex.finished_turns({"payload": facts} for facts in entries)
    assert said(events) == [("unsaid", ""), ("said", "42")]


def patch(name):
    text = f"*** Begin Patch\n*** Update File: {name}\n"
    return {"call_id": name, "name": "apply_patch", "input": text}


def test_an_edit_of_codexs_that_is_over_leaves_the_others_waiting():
    calls = OpenCalls()
    for name in ("a.py", "b.py"):
        calls.note_call("turn", patch(name))
    calls.note_edit("turn", ["/project/b.py"])
    assert [call.id for call in calls.waiting(has_hooks=False)] == ["a.py"]


def test_codexs_request_waits_until_the_last_call_of_its_turn_has_returned():
    calls = OpenCalls()
    for name in ("a.py", "b.py"):
        calls.note_call("turn", patch(name))
    calls.note_request({"turn_id": "turn", "tool_name": "mcp__x", "tool_input": {}}, "/project")
    calls.note_output("a.py")
    assert [call.tool for call in calls.waiting(has_hooks=True)] == ["mcp__x"]
    calls.note_output("b.py")
    assert not calls.waiting(has_hooks=True)


@pytest.mark.parametrize(
    ("kind", "facts", "events"),
    [
        ("session.error", {"error": {"name": "MessageAbortedError"}}, [("cancel", "")]),
        ("session.error", {"error": {"data": {"message": "No."}}}, [("failure", "No.")]),
        ("message.part.updated", {"part": {"type": "text", "text": "Half a sen"}}, []),
        ("message.part.updated", {"part": {"type": "compaction", "messageID": "old"}}, []),
        ("session.diff", {}, []),
    ],
)
def test_an_event_of_opencodes_that_is_no_reply(kind, facts, events):
    assert said(OpencodeTurnReader().read(kind, facts)) == events
