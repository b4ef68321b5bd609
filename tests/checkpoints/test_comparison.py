"""The changes between two checkpoints are exactly those that were made in between."""

import os
import shutil
import time

import pytest

from csp.checkpoints import checkpoint, store
from csp.protocol.errors import Refused


def test_only_the_turns_own_lines_count(project):
    project.commit({"clean": "1\n2\n", "dirty": "1\n", "gone": "1\n", ".gitignore": "*.log\n"})
    project.write({"dirty": "1\nmine\n", "untracked": "mine\n"})
    work = {"clean": "1\n3\n4\n", "dirty": "1\nmine\n2\n", "gone": None, "new/deep": "1\n"}
    changes = project.turn(work | {"a.log": "ignored", "image": b"\0\1"})
    assert project.counts(changes) == {
        "clean": (2, 1),
        "dirty": (1, 0),
        "gone": (0, 1),
        "image": (0, 0),
        "new/deep": (1, 0),
    }


def test_the_users_git_folder_is_not_written(project):
    project.commit({"a": "1\n"})
    project.git("config", "core.splitIndex", "true")

    def git_folder():
        return {p: p.read_bytes() for p in (project.root / ".git").rglob("*") if p.is_file()}

    before = git_folder()
    project.undo(project.turn({"a": "2\n", "b": "1\n"}))
    assert git_folder() == before


@pytest.mark.parametrize("has_a_commit", [True, False])
def test_a_commit_in_the_turn_neither_hides_nor_adds_a_change(project, has_a_commit):
    project.write({"a": "1\n"})
    if has_a_commit:
        project.commit()
    project.write({"mine": "1\n"})
    assert project.counts(project.turn(lambda: project.commit({"a": "1\n2\n"}))) == {"a": (1, 0)}


def test_a_file_that_becomes_ignored_or_stops_being_so_has_not_changed(project):
    project.commit({".gitignore": ".env\nedited\n"})
    project.write({".env": "secret", "edited": "1", "notes": "mine"})
    while time.time() < (project.root / "notes").stat().st_ctime + 0.03:  # file times are coarse
        os.sched_yield()
    changes = project.turn({".gitignore": "notes\n", "edited": "2"})
    assert {path: change.is_kept for path, change in changes.items()} == {
        ".gitignore": True,
        "edited": False,
    }


def test_the_files_of_a_repository_that_is_dissolved_are_not_new(project):
    project.write({"inner/mine": "mine\n"})
    project.git.at(str(project.root / "inner"))("init", "--quiet")
    changes = project.turn(lambda: shutil.rmtree(project.root / "inner/.git"))
    assert {path for path, change in changes.items() if change.is_kept} == set()


def test_a_second_spelling_of_a_file_is_not_a_new_file(project):
    project.commit({"a.py": "mine\n"})

    def rename():
        project.git("mv", "a.py", "A.py")
        if not (project.root / "a.py").exists():  # act as a file system that ignores case
            os.link(project.root / "A.py", project.root / "a.py")

    assert {path: c.is_kept for path, c in project.turn(rename).items()} == {"A.py": False}


@pytest.mark.parametrize("setting", ["true", "input"])
def test_line_endings_that_git_converts_are_no_change(project, setting):
    project.git("config", "core.autocrlf", setting)
    project.commit({"a": b"1\r\n2\r\n"})
    changes = project.turn({"a": b"1\r\n3\r\n"})
    assert project.counts(changes) == {"a": (1, 1)}
    project.undo(changes)
    assert project.contents() == {"a": b"1\r\n2\r\n"}


def test_a_file_behind_a_filter_comes_back_as_it_was_in_the_folder(project):
    project.git("config", "filter.case.clean", "tr a-z A-Z")
    project.git("config", "filter.case.smudge", "tr A-Z a-z")
    project.commit({".gitattributes": "a filter=case\n", "a": "one\n"})
    project.undo(project.turn({"a": "three\n"}))
    assert project.contents()["a"] == b"one\n"


@pytest.mark.parametrize("name", ["a b", "*", ":(top)x", "-n", "line\nbreak", "é", '"q"'])
def test_any_name_works(project, name):
    project.commit({name: "1\n", "other": "1\n"})
    changes = project.turn({name: "22\n"})
    assert project.counts(changes) == {name: (1, 1)}
    project.undo(changes)
    assert project.contents()[name] == b"1\n"


def test_a_large_file_and_a_submodule_are_listed_but_not_kept(project, monkeypatch):
    inner = project.git.at(str(project.root / "inner"))
    project.write({"inner/a": "1"})
    inner("init", "--quiet")
    inner("add", "a")
    inner(*inner.identity(), "commit", "--quiet", "--message", "A")
    project.commit()
    monkeypatch.setattr(store, "MAX_FILE_BYTES", 5)
    for size in (10, 11):  # the second time, both had uncommitted changes already
        changes = project.turn({"large": "x" * size, "inner/a": "x" * size})
        assert {path: c.is_kept for path, c in changes.items()} == {"inner": False, "large": False}
    assert project.turn({}) == {}


def test_too_many_uncommitted_files_are_refused(project, monkeypatch):
    monkeypatch.setattr(checkpoint, "MAX_FILES", 2)
    with pytest.raises(Refused, match="over 2 files are uncommitted"):
        project.turn(dict.fromkeys("abc", ""))


def test_pruning_drops_old_changes_and_what_no_change_needs(project, monkeypatch):
    project.write({"mine": "never in a change"})
    unneeded = project.store.save(project.root, ["mine"])["mine"]
    old, new = (project.store.keep(project.turn({"a": text})) for text in ("1", "22"))
    monkeypatch.setattr(store, "MAX_KEPT", 1)
    project.store.prune(time.time())
    assert project.store.read(project.store.changes_in(new)["a"].before) == b"1"
    with pytest.raises(Refused, match="is missing"):
        project.store.read(unneeded)
    with pytest.raises(Refused, match="no longer stored"):
        project.store.changes_in(old)
    project.store.prune(time.time() + 31 * 86_400)
    with pytest.raises(Refused, match="no longer stored"):
        project.store.changes_in(new)
