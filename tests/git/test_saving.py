"""All that a worker writes is in a commit that the result names. Nothing else is committed."""

import os
import re
import time

import pytest

from csp.git import cleanup, salvage_ref
from csp.git.runner import Git
from csp.git.worktree import Worktree
from tests.support.shop import APPROVE, plan

pytestmark = pytest.mark.whole_goal

LOCAL = ("-c", "protocol.file.allow=always")
INITIALISE = f"git {' '.join(LOCAL)} submodule update --init"


def commit_in(folder, *names):
    git = Git(str(folder))
    git("add", *names)
    git(*git.identity(), "commit", "--quiet", "--message", "By the worker")


def add_a_submodule(shop):
    library = shop.root.parent / "library"
    shop.git("clone", "--quiet", str(shop.root), str(library))
    shop.git(*LOCAL, "submodule", "--quiet", "add", str(library), "lib")
    shop.commit("with-lib.txt", "")
    return library


def saved_text(shop, name):
    """Clean up, and read the file from the commit that the result names for it."""
    cleanup.remove_worktrees(shop.git, shop.worktrees, [])
    assert list(shop.worktrees.glob("[!.]*")) == []
    commit = re.search(rf"In commit (\w+) .*{name}", shop.goal.result)[1]
    shop.git("gc", "--quiet", "--prune=now")
    return shop.git("show", f"{commit}:{name}")


def write_in_it(turn):
    turn.write("lib/helper.txt", "2")


def edit_its_file(turn):
    turn.write("lib/shared.txt", "2")


def commit_in_it(turn):
    write_in_it(turn)
    commit_in(turn.folder / "lib", "helper.txt")


def commit_it_here_too(turn):
    commit_in_it(turn)
    commit_in(turn.folder, "lib")


@pytest.mark.parametrize(
    ("setup", "act", "name"),
    [
        ("", write_in_it, "lib/helper.txt"),
        (INITIALISE, write_in_it, "lib/helper.txt"),
        (INITIALISE, edit_its_file, "lib/shared.txt"),
        (INITIALISE, commit_in_it, "lib/helper.txt"),
        (INITIALISE, commit_it_here_too, "lib/helper.txt"),
    ],
)
def test_work_in_a_submodule_sends_the_task_back_and_is_saved(shop, setup, act, name):
    add_a_submodule(shop)

    def work(turn):
        if "cannot be committed" not in turn.prompt:
            act(turn)
        return turn.write("a.txt")

    shop.script["work"] = work
    goal = shop.create(setup=setup).work()
    assert (goal.status, len(shop.had("work"))) == ("done", 2)
    assert shop.git("diff", "--name-only", "main", goal.branch) == "a.txt"
    assert saved_text(shop, name) == "2"


def test_a_submodule_can_move_to_a_commit_that_others_can_fetch(shop):
    library = add_a_submodule(shop)
    (library / "newer.txt").touch()
    commit_in(library, "newer.txt")

    def work(turn):
        Git(str(turn.folder / "lib"))("checkout", "--quiet", "origin/main")
        return "Updated."

    shop.script["work"] = work
    goal = shop.create(setup=INITIALISE, check="test -f lib/newer.txt").work()
    assert (goal.status, shop.git("diff", "--name-only", "main", goal.branch)) == ("done", "lib")


@pytest.mark.parametrize("is_added", [False, True])
def test_a_repository_that_a_worker_makes_is_saved_and_never_committed_as_a_link(shop, is_added):
    def work(turn):
        if "cannot be committed" not in turn.prompt:
            shop.git("init", "--quiet", str(turn.folder / "app"))
            turn.write("app/main.py", "2")
            commit_in(turn.folder / "app", "main.py")
            if is_added:
                commit_in(turn.folder, "app")
        return turn.write("a.txt")

    shop.script["work"] = work
    assert (shop.create().work().status, shop.files()) == ("done", ["a.txt", "shared.txt"])
    assert saved_text(shop, "app/main.py") == "2"


def test_an_ignored_file_is_saved_and_named_and_a_tools_output_is_not(shop):
    shop.commit(".gitignore", "lib/\n*.log\n")

    def work(turn):
        Worktree(shop.git, str(turn.folder)).leave_out_session_files([".cli/*", "cli.log"])
        for name in ("__pycache__/a.pyc", ".cli/history", "cli.log"):
            turn.write(name)
        turn.write("lib/helper.py", "2")
        return turn.write("a.txt")

    shop.script["work"] = work
    goal = shop.create(check="touch check.log report", setup="touch setup.log").work()
    assert shop.files() == [".gitignore", "a.txt", "shared.txt"]
    assert re.findall(r"salvage\): (.*)", goal.result) == ["lib/helper.py"]
    assert saved_text(shop, "lib/helper.py") == "2"


@pytest.mark.quick
def test_an_edit_to_a_file_of_the_setup_is_saved(shop):
    shop.script["work"] = lambda turn: turn.write("made.py", "2") and turn.write("a.txt")
    shop.create(setup="echo 1 > made.py").work()
    assert (shop.files(), saved_text(shop, "made.py")) == (["a.txt", "shared.txt"], "2")


def test_what_a_reviewer_writes_is_saved(shop):
    shop.script["review"] = lambda turn: turn.write("shared.txt", "2") and APPROVE
    shop.create().work()
    assert (shop.read("shared.txt"), saved_text(shop, "shared.txt")) == ("one", "2")


def test_an_ignored_file_that_is_too_large_to_commit_keeps_its_worktree(shop, monkeypatch):
    monkeypatch.setattr(salvage_ref, "MAX_IGNORED_BYTES", 10)
    shop.commit(".gitignore", "*.bin\n")
    shop.script["work"] = lambda turn: turn.write("model.bin", "x" * 11) and turn.write("a.txt")
    goal = shop.create().work()
    cleanup.remove_worktrees(shop.git, shop.worktrees, [])
    (kept,) = shop.worktrees.glob("*/model.bin")
    assert f"and too large): {kept}" in goal.result


@pytest.mark.parametrize("attributes", ["text eol=lf", "text eol=crlf", "filter=upper"])
def test_a_file_that_only_a_filter_would_change_is_not_committed(shop, attributes):
    shop.git("config", "filter.upper.clean", "tr a-z A-Z")
    shop.commit("old.c", "a\r\nb\n")
    os.utime(shop.root / "old.c", (0, 0))
    shop.git("update-index", "--refresh")
    shop.commit(".gitattributes", f"*.c {attributes}\n")

    def work(turn):
        (turn.folder / "old.c").touch()
        return turn.write(f"{turn.task}.txt")

    shop.script |= {"plan": lambda _: plan("a", "b"), "work": work}
    goal = shop.create().work()
    changed = shop.git("diff", "--name-only", "main", goal.branch).split()
    assert (goal.status, changed, "salvage" in goal.result) == ("done", ["a.txt", "b.txt"], False)

    shop.script |= {"plan": lambda _: plan("a"), "work": lambda turn: turn.write("old.c", "C\n")}
    assert (shop.create(check="").work().status, shop.read("old.c")) == ("done", "C")


@pytest.mark.parametrize("lock", ["index.lock", "HEAD.lock", "refs/heads/csp/g1-a.lock"])
def test_a_lock_that_a_killed_git_has_left_stops_nothing(shop, lock):
    shop.create().work(until=lambda: shop.awake() == ["ann-w1"])
    folder = shop.worktrees / "ann-w1"
    (folder / "half.txt").write_text("half done")
    path = folder / Git(str(folder))("rev-parse", "--git-path", lock)
    path.touch()
    os.utime(path, (time.time() - 60,) * 2)
    assert shop.cancel().reason == "the human cancelled it"
    assert "half.txt" in shop.files("csp/g1-a")
    assert shop.create().work().status == "done"


def test_a_fixture_that_looks_like_a_tools_output_is_committed_or_saved(shop):
    def work(turn):
        for name in ("env/pyvenv.cfg", "env/helper.py", "demo.egg-info/PKG-INFO", "data/.coverage"):
            turn.write(name)
        return turn.write("a.txt")

    shop.script["work"] = work
    goal = shop.create(check="touch .coverage").work()
    assert shop.files() == ["a.txt", "env/helper.py", "env/pyvenv.cfg", "shared.txt"]
    assert re.findall(r"salvage\): (.*)", goal.result) == ["data/.coverage, demo.egg-info/PKG-INFO"]


def test_a_tracked_file_that_the_setup_changes_is_no_workers(shop):
    goal = shop.create(setup="echo locked >> shared.txt").work()
    assert (goal.status, shop.read("shared.txt")) == ("done", "one")
    assert "not on any branch" not in goal.result
