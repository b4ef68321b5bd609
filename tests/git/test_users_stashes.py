"""A worker cannot take the user's stash entries away, or pass their changes off as its own."""

import os
import re
import shutil
import subprocess

import pytest

from csp.git import stash_guard, stashes
from csp.git.worktree import Worktree
from tests.support.shop import APPROVE, plan

pytestmark = pytest.mark.whole_goal

LINES = "".join(f"line {number}\n" for number in range(20))
NAME = {f"GIT_{who}_{what}": "a@b" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


def shell(folder, script, is_traced=False):
    variables = stash_guard.variables(str(folder)) if is_traced else {}
    subprocess.run(script, shell=True, cwd=folder, env=os.environ | NAME | variables, check=True)


def listed(shop):
    return shop.git("stash", "list", "--format=%H %gs").splitlines()


def once(script, is_traced=True):
    """Return a worker that runs a script in its first turn, and does its task in each."""
    scripts = [script]

    def work(turn):
        shell(turn.folder, scripts.pop() if scripts else ":", is_traced)
        return turn.write("a.txt")

    return work


@pytest.fixture
def before(shop):
    """The user's list. Its newest entry changes a line and has an untracked file."""
    shop.commit("long.txt", LINES)
    shell(shop.root, "echo older > shared.txt; git stash push -m older")
    shell(shop.root, "echo PRIVATE > idea.txt; { echo PRIVATE; tail -n +2 long.txt; } > x")
    shell(shop.root, "mv x long.txt; git stash push -u -m newer")
    return listed(shop)


def history(shop):
    return shop.git("log", "--patch", "--branches")


@pytest.mark.parametrize(
    "script",
    [
        "git stash pop",
        "git stash; git stash pop",
        "git stash drop stash@{1}",
        "git -c alias.tidy='stash clear' tidy; git gc --quiet --prune=now",
        "git stash pop; git add .; git commit -m mine",
        "git stash pop; git add .; git commit -m mine; git revert --no-edit HEAD",
    ],
)
def test_what_a_worker_removes_is_put_back_in_its_place(shop, before, script):
    shop.script["work"] = once(script)
    goal = shop.create().work()
    assert (goal.status, listed(shop)) == ("done", before)
    assert "PRIVATE" not in history(shop)
    assert "CSP restored it" in goal.result
    assert "cannot tell" not in goal.result
    assert not shop.git("for-each-ref", "refs/csp/stashes")


@pytest.mark.parametrize("command", ["pop", "apply"])
def test_only_the_workers_own_edit_to_a_stashed_file_is_committed(shop, before, command):
    shop.script["work"] = once(f"git stash {command}; echo mine >> long.txt")
    assert (shop.create().work().status, listed(shop)) == ("done", before)
    assert shop.read("long.txt") == f"{LINES}mine"
    assert "PRIVATE" not in history(shop)


def assert_asks_about(shop, files):
    goal = shop.create().work()
    assert (goal.status, goal.needs, shop.had("review")) == ("paused", ["verdict"], [])
    assert f"wrote lines in {files}, or got them from a stash" in goal.reason
    return shop.git("diff", *re.search(r"`git diff (\w+) (\w+)`", goal.proposal).groups())


UNSEEN = "env -u GIT_TRACE2_EVENT git"


@pytest.mark.parametrize(
    ("script", "files"),
    [
        (f"{UNSEEN} stash pop", "idea.txt, long.txt"),
        (f"{UNSEEN} stash apply", "idea.txt, long.txt"),
        (f"{UNSEEN} stash apply; rm idea.txt", "long.txt"),
        (f"git status; {UNSEEN} stash apply; git status", "idea.txt, long.txt"),
    ],
)
def test_an_entry_that_was_applied_with_no_trace_is_put_to_the_human(shop, before, script, files):
    shop.script["work"] = once(f"{script}; echo mine >> long.txt")
    assert "+PRIVATE" in assert_asks_about(shop, files)
    assert (shop.resume().status, listed(shop)) == ("done", before)
    assert f"lines in {files} that are also in a stash entry" in shop.had("work")[1].prompt
    assert shop.read("long.txt") == f"{LINES}mine"
    assert "PRIVATE" not in history(shop)


def test_a_workers_own_lines_that_a_stash_entry_also_has_need_approval(shop, before):
    shop.script["work"] = once("echo older > shared.txt; git add .", is_traced=False)
    assert "+older" in assert_asks_about(shop, "shared.txt")
    shop.restart()
    assert (shop.resume(approve=True).status, listed(shop)) == ("done", before)
    assert (shop.read("shared.txt"), len(shop.had("work"))) == ("older", 1)
    assert len(shop.had("review")) == 1


def test_a_stash_entry_that_only_moves_a_line_needs_approval(shop):
    shop.commit("long.txt", LINES)
    shell(shop.root, "{ echo line 1; grep -vx 'line 1' long.txt; } > x; mv x long.txt; git stash")
    shop.script["work"] = once("git stash apply; echo mine >> long.txt", is_traced=False)
    assert_asks_about(shop, "long.txt")


def test_an_untraced_worker_with_other_lines_in_a_stashed_file_is_not_held_up(shop, before):
    shop.script["work"] = once("echo mine >> long.txt; git add .", is_traced=False)
    assert (shop.create().work().status, shop.read("long.txt")) == ("done", f"{LINES}mine")


def test_edits_that_are_mixed_with_the_users_are_saved_and_the_task_goes_back(shop, before):
    script = "echo mine > long.txt; git commit -am mine; git stash pop || true"
    shop.script["work"] = once(script)
    goal = shop.create().work()
    assert (goal.status, listed(shop)) == ("done", before)
    assert "PRIVATE" not in history(shop)
    assert "before your turn: long.txt" in shop.had("work")[1].prompt
    (saved,) = re.findall(r"In commit (\w+) .*long.txt", goal.result)
    assert "mine" in shop.git("show", f"{saved}:long.txt")


@pytest.mark.parametrize("command", ["drop", "pop"])
def test_what_the_user_removes_stays_removed(shop, before, command):
    worker = once("echo mine > shared.txt; git stash; git stash pop")

    def work(turn):
        shell(shop.root, f"git stash {command}")
        return worker(turn)

    shop.script["work"] = work
    assert (shop.create().work().status, listed(shop)) == ("done", before[1:])
    assert shop.read("shared.txt") == "mine"


def test_a_workers_clear_does_not_bring_back_what_the_user_has_popped(shop, before):
    shop.script["work"] = lambda t: shell(shop.root, "git stash pop") or once("git stash clear")(t)
    assert (shop.create().work().status, listed(shop)) == ("done", before[1:])


def test_an_entry_that_anybody_may_have_dropped_is_kept_and_named(shop, before):
    shop.script["work"] = once("git stash drop; git gc --quiet --prune=now", is_traced=False)
    goal = shop.create().work()
    assert (goal.status, listed(shop)) == ("done", before[1:])
    shop.git("gc", "--quiet", "--prune=now")
    shell(shop.root, re.search(r"cannot tell .*`(git stash store \w+)`", goal.result)[1])
    assert shop.git("show", "stash@{0}^3:idea.txt") == "PRIVATE"


def test_an_entry_that_the_user_makes_during_the_turn_is_put_back_too(shop):
    def work(turn):
        shell(shop.root, "echo PRIVATE > shared.txt; git stash")
        before.extend(listed(shop))
        return once("git stash pop")(turn)

    before = []
    shop.script["work"] = work
    assert (shop.create().work().status, listed(shop)) == ("done", before)
    assert "PRIVATE" not in history(shop)


@pytest.mark.parametrize("first", ["git status", ":"])
def test_a_worker_may_write_what_the_user_has_stashed(shop, before, first):
    shop.script["work"] = once(f"{first}; echo older > shared.txt")
    assert (shop.create().work().status, listed(shop)) == ("done", before)
    assert shop.read("shared.txt") == "older"


def test_an_entry_of_only_new_files_is_taken_out_with_no_trace(shop):
    shell(shop.root, "echo PRIVATE > idea.txt; git stash -u")
    shop.script["work"] = once("git stash apply", is_traced=False)
    assert_asks_about(shop, "idea.txt")
    assert shop.resume().status == "done"
    assert "PRIVATE" not in history(shop)


def test_a_stash_command_in_another_repository_does_not_count(shop, before, tmp_path):
    worker = once(f"git init {tmp_path}/other; git -C {tmp_path}/other stash clear")
    shop.script["work"] = lambda turn: shell(shop.root, "git stash drop") or worker(turn)
    assert (shop.create().work().status, listed(shop)) == ("done", before[1:])


def test_a_reviewers_pop_is_undone(shop, before):
    shop.script["review"] = lambda turn: shell(turn.folder, "git stash pop", True) or APPROVE
    goal = shop.create().work()
    assert (goal.status, listed(shop)) == ("done", before)
    assert "idea.txt" not in goal.result


def test_another_workers_entry_is_saved_and_not_committed_by_the_one_that_pops_it(shop):
    def work(turn):
        if len(shop.had("work")) == 1:
            (other,) = (shop.worktrees / seat for seat in shop.awake() if seat != turn.seat)
            shell(other, "echo OTHERS > shared.txt; git stash", is_traced=True)
            shell(turn.folder, "git stash pop", is_traced=True)
        return turn.write(f"{turn.task}.txt")

    shop.script |= {"plan": lambda _: plan("a", "b"), "work": work}
    goal = shop.create(check="").work()
    assert (goal.status, listed(shop)) == ("done", [])
    assert "OTHERS" not in history(shop)
    assert re.search(rf"`git stash` by {shop.had('work')[1].seat}: shared.txt", goal.result)


@pytest.mark.parametrize("step", ["put_back", "write_version"])
def test_a_crash_in_the_middle_loses_nothing(shop, before, monkeypatch, step):
    def crash(*arguments):
        monkeypatch.setattr(stashes, step, real)
        real(*arguments)
        raise KeyboardInterrupt

    def work(turn):
        monkeypatch.setattr(stashes, step, crash)
        return once("git stash pop")(turn)

    real = getattr(stashes, step)
    shop.script["work"] = work
    with pytest.raises(KeyboardInterrupt):
        shop.create().work()
    shop.restart()
    assert (shop.work().status, listed(shop)) == ("done", before)
    assert "PRIVATE" not in history(shop)


def guarded(shop):
    worktree = Worktree(shop.git, str(shop.worktrees / "ann-w1"))
    worktree.enter(shop.git.commit_of("HEAD"), "", goal="g1")
    worktree.guard_the_stash_list()
    return worktree


def test_a_merge_that_the_turn_began_with_is_kept(shop, before):
    worktree = guarded(shop)
    shop.commit("long.txt", f"{LINES}merged\n")
    worktree.begin_merge(other := shop.git.commit_of("HEAD"))
    script = "git stash pop; echo mine > a.txt; git add .; git commit -m x; git gc --prune=now"
    shell(worktree.path, script, is_traced=True)
    commit = worktree.commit("Done")
    assert shop.git.contains(commit, other)
    assert shop.git.names("diff", "--name-only", other, commit) == ["a.txt"]
    assert listed(shop) == before


def test_an_entry_is_put_back_though_the_worktree_was_deleted(shop, before):
    shell(guarded(shop).path, "git stash drop", is_traced=True)
    shutil.rmtree(shop.worktrees / "ann-w1")
    guarded(shop)
    assert listed(shop) == before


def test_a_turn_in_a_repository_that_is_gone_is_forgotten(shop, before):
    guarded(shop)
    shutil.rmtree(shop.root / ".git")
    shell(shop.root, "git init; git add .; git commit -m anew; echo x > shared.txt; git stash")
    assert guarded(shop).commit("Nothing") == shop.git.commit_of("HEAD")


@pytest.mark.parametrize("own", ["git stash -u; git stash pop", ":"])
def test_a_line_that_another_has_stashed_and_popped_meanwhile_stays_the_workers(shop, own):
    """Two people add the same line to one file, and the other's entry has much more in it."""

    def work(turn):
        shell(shop.root, "echo import >> shared.txt; echo x > x; echo y > y; git stash -u")
        shell(shop.root, "git stash pop; git checkout .; rm x y")
        shell(turn.folder, f"echo import >> shared.txt; echo done > a.txt; {own}", is_traced=True)
        return "Done."

    shop.script["work"] = work
    assert (shop.create().work().status, listed(shop)) == ("done", [])
    assert shop.read("shared.txt") == "one\nimport"
