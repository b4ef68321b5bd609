"""The less usual entries of the CLIs' transcripts, streams and settings."""

import json
import os

from csp.sidecar.events import Event
from csp.sidecar.profiles.adapter import Adapter, LaunchContext
from csp.sidecar.profiles.aider import settings
from csp.sidecar.profiles.claude.turns import UsageReader
from csp.sidecar.profiles.codex.turns import CodexTurnReader
from csp.sidecar.profiles.gemini.transcript import GeminiTurnReader
from csp.sidecar.profiles.opencode.turns import OpencodeTurnReader


def test_claude_codes_answer_gives_its_usage_and_the_file_that_it_edits():
    edit = {"type": "tool_use", "id": "t", "name": "Write"}
    message = {
        "id": "m",
        "model": "opus",
        "usage": {"input_tokens": 9, "cache_read_input_tokens": 70, "speed": "fast"},
        "content": [edit | {"input": {"file_path": "a.py", "content": "x"}}],
    }
    request, call = UsageReader().usage_reports({"message": message})
    spent = request.spending
    assert (request.model, spent.input_tokens, spent.cache_read_tokens) == ("opus[fast]", 9, 70)
    assert (call.spending.tool_calls, call.edits) == (1, ("a.py",))


def test_codex_has_forgotten_its_prompts_after_a_compaction():
    assert list(CodexTurnReader().read({"item": {"type": "ContextCompaction"}})) == [
        Event("forgot")
    ]


def gemini_events(*records):
    return GeminiTurnReader().events_in(map(json.dumps, records))


def test_an_error_in_gemini_clis_transcript_fails_the_turn_with_its_words():
    assert gemini_events({"type": "error", "content": "Quota"}) == [Event("failure", "Quota")]


def test_a_tool_call_without_words_adds_no_empty_part_to_gemini_clis_reply():
    call = {"type": "gemini", "id": "1", "content": "", "toolCalls": [{"name": "ls"}]}
    events = gemini_events(call, {"type": "gemini", "id": "2", "content": "Two files."})
    assert [(event.means, event.text) for event in events] == [
        ("unsaid", ""),
        ("said", "Two files."),
    ]


def test_a_second_text_in_opencodes_prompt_does_not_replace_the_first():
    reader = OpencodeTurnReader()
    reader.note_prompt("p")
    for text in ("the question", "an attached file"):
        part = {"messageID": "p", "type": "text", "text": text}
        assert list(reader.read("message.part.updated", {"part": part})) == []
    answer = {"info": {"parentID": "p"}}
    assert list(reader.read("message.updated", answer)) == [Event("prompt", "the question")]


def test_a_variable_of_aiders_can_hold_a_list(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    environment = {"HOME": str(tmp_path), "AIDER_READ": "[a.md, b.md]"}
    context = LaunchContext([], "", None, tmp_path, environment=environment)
    assert settings.stored("read", [], context) == ["a.md", "b.md"]


def test_the_briefings_file_is_written_again_only_when_its_text_changes(tmp_path):
    cli = Adapter(LaunchContext([], "", None, tmp_path))
    cli.keep_briefing("Be brief.")
    os.utime(cli.briefing_file, (1, 1))
    cli.keep_briefing("Be brief.")
    assert cli.briefing_file.stat().st_mtime == 1
    cli.keep_briefing("Be exact.")
    assert cli.briefing_file.read_text() == "Be exact.\n"
