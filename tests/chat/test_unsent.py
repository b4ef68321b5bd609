"""The lines that a chat keeps until the room has them."""

from csp.chat.input_history import InputHistory
from csp.chat.unsent import UnsentLine, UnsentLines
from csp.protocol.lines import InView
from csp.storage.home import RoomHome


def line(text):
    return UnsentLine(text=text, key=f"key of {text}", in_view=InView(own_turn=3))


def test_one_chat_takes_over_the_lines_of_one_that_has_ended():
    room = RoomHome("shop")
    first = UnsentLines.new(room)
    for text in ("@bob one", "two"):
        first.add(line(text), address=[])
    first.settle_first(next_address=["bob"])
    assert UnsentLines.abandoned(room) == []

    first.release()
    (second,) = UnsentLines.abandoned(room)
    assert (second.lines, second.address) == ([line("two")], ["bob"])
    assert UnsentLines.abandoned(room) == []
    second.settle_first(next_address=["bob"])
    assert list(room.unsent.iterdir()) == []


def test_a_damaged_file_is_set_aside():
    room = RoomHome("shop")
    room.unsent.mkdir(parents=True)
    (room.unsent / "1.json").write_text('{"lines": [{"text": "cut sho')
    assert UnsentLines.abandoned(room) == []
    assert [path.name for path in room.unsent.iterdir()] == ["1.damaged"]


def test_the_history_keeps_the_newest_very_long_lines(tmp_path):
    memory = InputHistory(tmp_path / "input.json")
    lines = ["short", *(letter * 30_000 for letter in "abcd")]
    for text in lines:
        memory.remember(text, [])
    assert InputHistory(tmp_path / "input.json").history == ["short", *lines[2:]]
