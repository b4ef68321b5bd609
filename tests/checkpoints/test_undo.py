"""An undo takes back one change, and keeps all that was written since."""

import contextlib
import itertools
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csp.checkpoints.undo import Clash
from tests.checkpoints.conftest import Project

LINES = "1\n2\n3\n4\n5\n"


def test_a_later_edit_elsewhere_in_the_file_stays_and_the_undo_can_be_undone(project):
    project.commit({"a": LINES})
    changes = project.turn({"a": LINES.replace("1", "agent"), "new/b": "agent\n"})
    project.write({"a": LINES.replace("1", "agent").replace("5", "human")})
    edited = project.contents()
    undone = project.undo(changes)
    assert project.contents() == {"a": LINES.replace("5", "human").encode()}
    assert not (project.root / "new").exists()
    project.undo(undone)
    assert project.contents() == edited


@pytest.mark.parametrize(
    ("later", "clash"),
    [
        ({"edited": "human\n"}, "edited"),
        ({"edited": None}, "edited"),
        ({"added": "agent\nhuman\n"}, "added"),
        ({"in/deleted": "human\n"}, "in/deleted"),
        ({"in/deleted/below": "human\n"}, "in/deleted"),
    ],
)
def test_a_clash_names_the_file_and_changes_nothing(project, later, clash):
    project.commit({"edited": "1\n", "in/deleted": "1\n"})
    changes = project.turn({"edited": "agent\n", "added": "agent\n", "in/deleted": None})
    project.write(later)
    before = project.contents()
    with pytest.raises(Clash) as raised:
        project.undo(changes)
    assert (raised.value.paths, project.contents()) == ([clash], before)


def test_nothing_is_written_through_a_link_that_has_replaced_a_folder(project, tmp_path):
    project.commit({"in/a": "1\n"})
    changes = project.turn(lambda: shutil.rmtree(project.root / "in"))
    (tmp_path / "outside").mkdir()
    (project.root / "in").symlink_to(tmp_path / "outside")
    with pytest.raises(Clash):
        project.undo(changes)
    assert not list((tmp_path / "outside").iterdir())


def test_links_folders_and_permissions_come_back(project):
    (project.root / "link").symlink_to("a")
    project.commit({"a": "1\n", "file": "1\n", "folder/a": "1\n", "private": "1\n"})
    (project.root / "private").chmod(0o600)
    before = project.contents()

    def work():
        shutil.rmtree(project.root / "folder")
        project.write({"file": None, "link": None})
        project.write({"file/a": "2\n", "folder": "2\n", "link": "2\n", "private": "22\n"})
        (project.root / "a").chmod(0o755)

    project.undo(project.turn(work))
    assert (project.contents(), project.git("status", "--porcelain")) == (before, "")
    assert (project.root / "private").stat().st_mode & 0o777 == 0o600


STEP = st.tuples(
    st.sampled_from(["human", "human", "insert", "replace", "delete", "undo", "undo", "commit"]),
    st.sampled_from("ab"),
    st.integers(0, 9),
)


@pytest.mark.generated
@settings(max_examples=20)
@given(st.lists(STEP, min_size=6, max_size=10))
def test_no_undo_loses_a_line_that_the_human_wrote(tmp_path_factory, steps):
    project = Project(tmp_path_factory.mktemp("steps"))
    numbers = itertools.count()
    history = []  # the changes of turns and undos, each with the lines that it brought in

    def lines():
        return {line for text in project.contents().values() for line in text.splitlines(True)}

    for kind, name, place in steps:
        present = project.contents().get(name, b"").splitlines(True)
        line = f"{kind} {next(numbers)}\n".encode()
        end = place + 1 if kind == "replace" else place
        edit = {name: b"".join([*present[:place], line, *present[end:]])}
        before = lines()
        if kind == "human":
            project.write(edit)
        elif kind == "commit":
            project.commit()
        elif kind != "undo":
            history.append((project.turn({name: None} if kind == "delete" else edit), set()))
        elif history:
            changes, brought_in = history[place % len(history)]
            with contextlib.suppress(Clash):
                history.append((project.undo(changes), lines() - before))
            # Undoing an undo repeats the agent's deletion, and that is all that it may remove.
            assert not {it for it in before - lines() - brought_in if it.startswith(b"human")}
