"""A transcript may be deleted while its CLI runs."""

import json

from csp.sidecar.profiles.gemini import adapter
from csp.sidecar.profiles.transcripts import Tail


def test_a_file_that_is_begun_again_is_read_from_its_start(tmp_path):
    (path := tmp_path / "log").write_text("an old line\n")
    tail = Tail(path, from_start=False)
    path.unlink()
    assert tail.lines() == []
    path.write_text("the first new line\nthe second\n")
    assert (tail.lines(), tail.lines()) == (["the first new line", "the second"], [])


def test_a_writer_that_keeps_it_open_is_followed_there_and_then_into_a_new_file(tmp_path):
    with (path := tmp_path / "log").open("w", buffering=1) as writer:
        tail = Tail(path, from_start=True, keeps_open=True)
        writer.write("one\n")
        assert tail.lines() == ["one"]
        path.unlink()
        writer.write("two\n")
        assert (tail.lines(), tail.lines()) == (["two"], [])
    path.write_text("three\n")
    assert tail.lines() == ["three"]


def test_a_transcript_that_has_lost_its_head_is_not_resumed(tmp_path):
    session, path = "c5c5abcd-1", tmp_path / ".gemini/tmp/work/chats/session-today-c5c5abcd.jsonl"
    path.parent.mkdir(parents=True)
    for first, is_there in (({"sessionId": session}, True), ({"type": "user"}, False)):
        path.write_text(json.dumps(first) + "\n")
        assert adapter.GeminiAdapter.has_conversation(session, {"HOME": str(tmp_path)}) == is_there
