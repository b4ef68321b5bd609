"""What an agent stashes is kept and named, and leaves the user's stash list as it was."""

import re

import pytest

from csp.git.runner import Git
from tests.support.shop import APPROVE

pytestmark = pytest.mark.whole_goal


def stash(folder, name, text, *flags):
    git = Git(str(folder))
    (folder / name).write_text(text)
    git(*git.identity(), "stash", "push", *flags)


def stashed_texts(shop, name):
    shop.git("gc", "--quiet", "--prune=now")
    commits = re.findall(rf"In commit (\w+) .*`git stash`.*{name}", shop.goal.result)
    return [shop.git("show", f"{commit}:{name}") for commit in commits]


def users_stashes(shop):
    return [
        shop.git("show", f"{c}:shared.txt")
        for c in shop.git("stash", "list", "--format=%H").split()
    ]


@pytest.mark.parametrize("switch", ["", "checkout -b mine", "checkout --detach"])
def test_a_workers_stash_is_moved_and_the_users_entries_stay(shop, switch):
    stash(shop.root, "shared.txt", "before")

    def work(turn):
        if switch:
            turn.write("first.txt")
            git = Git(str(turn.folder))
            git("add", "first.txt")
            git(*git.identity(), "commit", "--message", "First")
            git(*switch.split())
        stash(turn.folder, "notes.txt", "precious", "--include-untracked")
        stash(shop.root, "shared.txt", "meanwhile")
        return turn.write("a.txt")

    shop.script["work"] = work
    assert shop.create().work().status == "done"
    assert stashed_texts(shop, "notes.txt") == ["precious"]
    assert users_stashes(shop) == ["meanwhile", "before"]


@pytest.mark.quick
def test_a_stash_that_the_user_makes_on_the_same_commit_stays(shop):
    def review(_):
        shop.git("checkout", "--detach", "csp/g1-a")
        stash(shop.root, "shared.txt", "mine")
        shop.git("checkout", "main")
        return APPROVE

    shop.script["review"] = review
    assert (shop.create().work().status, users_stashes(shop)) == ("done", ["mine"])


def test_what_was_only_staged_is_kept_too_and_a_worker_hears_where(shop):
    def work(turn):
        if "stash" in turn.prompt:
            return turn.write("a.txt")
        turn.write("shared.txt", "staged")
        Git(str(turn.folder))("add", "shared.txt")
        stash(turn.folder, "shared.txt", "on disk")
        return "Done."

    shop.script["work"] = work
    assert (shop.create().work().status, users_stashes(shop)) == ("done", [])
    assert sorted(stashed_texts(shop, "shared.txt")) == ["on disk", "staged"]


def test_a_paused_goal_names_what_is_on_no_branch(shop):
    shop.commit(".gitignore", "*.log\n")

    def review(turn):
        if turn.seat == "bob-w1":
            stash(turn.folder, "idea.txt", "precious", "--include-untracked")
        return turn.write(f"{turn.seat}.txt")

    shop.script["work"] = lambda turn: turn.write("notes.log") and turn.write("a.txt")
    shop.script["review"] = review
    goal = shop.create(check="").work()
    assert (goal.status, users_stashes(shop)) == ("paused", [])
    assert stashed_texts(shop, "idea.txt") == ["precious"]
    for name in ("notes.log", f"{shop.had('review')[-1].seat}.txt"):
        assert re.search(rf"In commit \w+ .*{name}", goal.result)
