"""Comments on the lines of a diff go to their authors."""

import pytest

from csp.gateway.services.changes import comments
from csp.protocol.changes import Comment, Diff, LineComment
from csp.protocol.errors import Refused
from tests.support.room import PureRoom

AUTHORS = {"a.py": ["ann"], "both.py": ["ann", "bob"], "run.sh": ["sh"], "old.py": ["gone"]}
DIFF = Diff(title="All", files=[], patch="", authors=AUTHORS)


@pytest.fixture
def room():
    room = PureRoom("ann", "bob")
    room.add("sh", literal=True)
    return room


def send(room, *paths, text="Why?", **params):
    lines = [LineComment(path=path, line=3, code="x = 1", text=text) for path in paths]
    return room.do(comments.send, room.seat("human"), DIFF, Comment(comments=lines, **params))


def test_each_author_gets_one_message_with_path_line_and_code(room):
    sent = send(room, "a.py", "both.py", seq=7)
    anns, bobs = (room.state.message(each.seq) for each in sent.messages)
    assert [(each.sender, each.wakes) for each in (anns, bobs)] == [
        ("human", ["ann"]),
        ("human", ["bob"]),
    ]
    on_both = "both.py, line 3:\n```\nx = 1\n```\nWhy?"
    assert bobs.content == f"Please act on this comment about the changes of #7.\n\n{on_both}"
    assert anns.content.endswith(f"a.py, line 3:\n```\nx = 1\n```\nWhy?\n\n{on_both}")


@pytest.mark.parametrize("path", ["mine.txt", "run.sh", "old.py"])
def test_a_file_with_no_agent_as_its_author_needs_a_recipient(room, path):
    with pytest.raises(Refused, match=f"Nothing was sent. No agent .* changed {path}"):
        send(room, "a.py", path)
    with pytest.raises(Refused, match="sh is not an agent"):
        send(room, path, to="sh")
    assert room.awake() == []
    assert [each.to for each in send(room, "a.py", path, to="bob").messages] == ["ann", "bob"]


def test_a_repeated_key_sends_nothing_more(room):
    sent = send(room, "both.py", key="k")
    assert send(room, "both.py", key="k") == sent
    assert comments.sent_earlier(room.room, room.seat("human"), "k") == sent
    assert comments.sent_earlier(room.room, room.seat("human"), "other") is None
