"""What a seat is told of where the others work."""

from pathlib import Path

from csp.gateway.room.prompts import briefings
from tests.support.repositories import git, make_repository
from tests.support.room import PureRoom


def room_with(**folders):
    room = PureRoom(*folders)
    for name, folder in folders.items():
        room.room.presence[name].folder = str(folder)
    return room


def briefing(room, name):
    return "\n".join(part.text for part in briefings.full(room.room, room.seat(name)))


def test_a_briefing_names_another_agents_worktree():
    project = make_repository(Path.cwd())
    git(project, "worktree", "add", "-q", "trees/bob")
    room = room_with(ann=project, bob=project / "trees/bob")
    assert f"- bob works in {project}/trees/bob" in briefing(room, "ann")
    assert f"- ann works in {project}\n" in briefing(room, "bob")


def test_a_shared_checkout_is_not_mentioned():
    project = make_repository(Path.cwd(), {"src/a.py": ""})
    assert "works in" not in briefing(room_with(ann=project, bob=project / "src"), "ann")


def test_a_worktree_that_is_taken_up_later_is_named_once(tmp_path):
    room = room_with(ann=Path.cwd(), bob=Path.cwd())
    heard = []
    for folder in (Path.cwd(), tmp_path / "bob", tmp_path / "bob"):
        room.room.presence["bob"].folder = str(folder)
        room.send("@ann hi")
        heard.append(f"bob works in {tmp_path}/bob" in room.turn("ann", "Hi"))
    assert heard == [False, True, False]
