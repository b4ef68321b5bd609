"""The check must pass on the branch's own tracked files, whatever it or the setup does to them."""

import sys

import pytest

from tests.support.shop import plan


@pytest.mark.parametrize(
    "setup",
    [
        "echo good > shared.txt",
        "rm shared.txt",
        "echo good > shared.txt; git add shared.txt",
        "echo good > shared.txt; git update-index --assume-unchanged shared.txt",
        "echo good > shared.txt; git -c user.name=a -c user.email=a@b commit -qam Setup",
    ],
)
def test_a_setup_cannot_make_a_wrong_branch_pass(shop, setup):
    shop.script["work"] = lambda turn: turn.write("a.txt", str(len(shop.turns)))
    goal = shop.create(setup=setup, check="! grep one shared.txt", options={"attempts": "2"}).work()
    assert goal.status == "paused"
    assert "restored before the check:**\n\n```\n- shared.txt" in goal.result
    assert "The setup changed shared.txt" in shop.had("work")[1].prompt


@pytest.mark.quick
def test_a_setup_that_refreshes_a_lock_file_keeps_what_it_installs(shop):
    shop.commit("lock", "old")
    setup = "echo new > lock; mkdir -p packages; touch packages/one"
    goal = shop.create(setup=setup, check="test -f packages/one && grep old lock").work()
    assert (goal.status, shop.git("diff", "--name-only", "main", goal.branch)) == ("done", "a.txt")
    assert "- lock" in goal.result


def test_the_result_names_the_tracked_files_that_the_check_has_changed(shop):
    goal = shop.create(check="echo two > shared.txt; touch report").work()
    assert "Changed by the check, and not committed:**\n\n```\n- shared.txt\n```" in goal.result


FIX_AND_TEST = f"{sys.executable} -m ruff check -q -n --select F401 --fix . && python3 -B a.py"


@pytest.mark.parametrize(
    "ending", ["", "; git -c user.name=a -c user.email=a@b commit --allow-empty -qam Fix"]
)
def test_a_pass_after_the_check_has_fixed_the_code_goes_back_with_the_diff(shop, ending):
    shop.commit("a.py", "import os\nprint(1)\n")  # so the check changes this file on the base too
    versions = iter(["import oss\nprint(2)\n", "print(2)\n"])
    shop.script["work"] = lambda turn: turn.write("a.py", next(versions))
    goal = shop.create(check=FIX_AND_TEST + ending).work()
    assert "does not count (it changed a.py)" in shop.had("work")[1].prompt
    assert "\n-import oss\n" in shop.had("work")[1].prompt
    assert (goal.status, shop.read("a.py")) == ("done", "print(2)")


def test_a_generated_file_with_a_timestamp_must_still_be_up_to_date(shop):
    shop.commit_all({"limit": "5\n", "made.py": "# 1\n\nLIMIT = 5\n"})
    check = 'printf "# %s\\n\\nLIMIT = %s\\n" $(date +%s) $(cat limit) > made.py'
    edits = iter([("limit", "6\n"), ("made.py", "# 2\n\nLIMIT = 6\n")])
    shop.script["work"] = lambda turn: turn.write(*next(edits))
    assert shop.create(check=check).work().status == "done"
    assert "\n+LIMIT = 6\n" in shop.had("work")[1].prompt


@pytest.mark.parametrize(
    "check",
    [
        "echo fresh > shared.txt; test -f a.txt",
        "date > shared.txt; test -f a.txt",
        "test -f a.txt && date > shared.txt",
        "test -f a.txt && echo passed >> shared.txt",
    ],
)
def test_an_edit_that_the_branch_has_not_caused_costs_no_turn(shop, check):
    goal = shop.create(check=check).work()
    assert (goal.status, len(shop.had("work")), shop.read("shared.txt")) == ("done", 1, "one")
    assert "not on any branch" not in goal.result


def test_tasks_that_together_need_a_file_generated_get_a_task_for_that(shop):
    shop.commit("index", "")
    shop.script["plan"] = lambda _: plan({"id": "a", "check": "none"})
    edits = iter([("a.txt", ""), ("index", "a.txt\n")])
    shop.script["work"] = lambda turn: turn.write(*next(edits))
    assert shop.create(check="ls | grep a.txt > index").work().status == "done"
    assert "\n+a.txt\n" in shop.had("work")[1].prompt


def test_new_code_that_the_check_generates_must_be_committed(shop):
    shop.commit("made/old.py", "")
    edits = iter([("a.txt", "A = 1\n"), ("made/new.py", "A = 1\n")])
    shop.script["work"] = lambda turn: turn.write(*next(edits))
    assert shop.create(check="cp a.txt made/new.py && cp a.txt log.txt").work().status == "done"
    assert "(it changed made/new.py)" in shop.had("work")[1].prompt


@pytest.mark.parametrize(
    "name", ["__snapshots__/x.snap", "tests/golden/x.json", "tests/x.snap", "tests/data/new.json"]
)
def test_a_snapshot_that_only_the_check_creates_must_be_committed(shop, name):
    shop.commit_all({"tests/a.js": "", "tests/data/old.json": ""})
    check = f"mkdir -p $(dirname {name}); cp a.txt {name}"
    edits = iter(["a.txt", name])
    shop.script["work"] = lambda turn: turn.write(next(edits), "seen\n")
    assert (shop.create(check=check).work().status, name in shop.files()) == ("done", True)
    assert f"(it changed {name})" in shop.had("work")[1].prompt
    assert "\n+seen\n" in shop.had("work")[1].prompt


@pytest.mark.parametrize(
    "check",
    [
        "for f in *.txt; do mkdir -p obj/$f; cp $f obj/$f/text.s; cp $f $f.i; done",
        "test -f a.txt && mkdir -p build/gen && cp a.txt build/gen/a.c",
        "test -f a.txt && mkdir -p bin && printf 'a\\0' > bin/app",
        "test -f a.txt && mkdir -p reports && { echo tests; date; } > reports/junit.xml",
        "test -f a.txt && cp a.txt $(mktemp -d run.XXXXXX)/trace.js",
    ],
)
def test_output_that_git_does_not_ignore_costs_no_turn(shop, check):
    assert (shop.create(check=check).work().status, len(shop.had("work"))) == ("done", 1)


def test_a_report_that_names_its_worktree_costs_no_turn(shop):
    check = 'printf "<source>%s/src</source>\\n%s\\n" "$PWD" $(date +%s) > report.xml'
    report = "<source>{}/src</source>\n1\n"
    shop.script["work"] = lambda turn: turn.write("report.xml", report.format(turn.folder))
    assert (shop.create(check=check).work().status, len(shop.had("work"))) == ("done", 1)
