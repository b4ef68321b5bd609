"""A goal that an earlier release left open. `released/` has what CSP 1.0 stored for one.

Its task `a` is merged. Its task `b` has written draft.txt, has failed its check, and is stuck.
"""

import shutil
from pathlib import Path

import pytest

from csp.gateway.extensions import FOLDS
from csp.gateway.goals.state import GoalIndex
from csp.gateway.journal.replay import HEADER
from csp.gateway.journal.writer import JournalWriter
from csp.protocol.goals import STEPS_VERSION
from csp.protocol.records import RECORD

RELEASED = Path(__file__).with_name("released")


@pytest.fixture
def stored(shop):
    shutil.rmtree(shop.root)
    shop.root.mkdir()
    shop.git("init", "--quiet", "--initial-branch=main")
    shop.git("fast-import", "--quiet", stdin=(RELEASED / "repository.txt").read_text())
    shop.git("reset", "--quiet", "--hard")
    return (RELEASED / "journal.jsonl").read_text().replace("FOLDER", str(shop.root.parent))


def open_up_to(shop, stored, last_words):
    lines = stored.splitlines()[1:]
    end = next(number for number, line in enumerate(lines) if last_words in line)
    shop.id, shop.records = "g1", [RECORD.validate_json(line) for line in lines[: end + 1]]
    shop.restart()


def test_an_old_journal_opens_whole_and_is_marked_with_the_new_version(stored, tmp_path):
    (path := tmp_path / "journal.jsonl").write_text(stored)
    journal, replayed = JournalWriter.open(path, FOLDS)
    journal.close()
    assert replayed.state.folds[GoalIndex].all["g1"].status == "paused"
    assert path.read_text() == HEADER.decode() + stored.partition("\n")[2]


def test_an_old_goal_that_is_stuck_takes_advice_and_repeats_no_merged_task(shop, stored):
    open_up_to(shop, stored, '"move":"pause"')
    assert (shop.work().status, shop.turns) == ("paused", [])
    shop.resume_only("Call it b.txt.")
    shop.work(until=lambda: shop.had("review"))
    shop.restart()
    goal = shop.work()
    assert (goal.status, shop.files()) == ("done", ["a.txt", "b.txt", "draft.txt", "shared.txt"])
    ((task, prompt),) = [(turn.task, turn.prompt) for turn in shop.had("work")]
    assert (task, "Your user says: Call it b.txt." in prompt) == ("b", True)
    assert goal.turns == 5 + len(shop.turns)  # its budget goes on too


def test_an_old_goal_in_the_middle_of_a_turn_keeps_what_its_worker_has_written(shop, stored):
    folder = shop.worktrees / "ann-w1"
    shop.git("worktree", "add", "--quiet", str(folder), "csp/g1-b")
    (folder / "half.txt").write_text("half done")
    open_up_to(shop, stored, "worktree of its own: Do b")
    assert (shop.work().status, "half.txt" in shop.files()) == ("done", True)


@pytest.mark.parametrize("last_words", ['"move":"create"', '"kind":"asked"'])
def test_an_old_goal_that_has_not_begun_waits_for_its_plan_to_be_accepted(shop, stored, last_words):
    shop.git("branch", "--quiet", "-D", "csp/g1", "csp/g1-a", "csp/g1-b")
    open_up_to(shop, stored, last_words)
    assert (shop.work().status, shop.had("work")) == ("planned", [])
    shop.decide("allow")
    assert shop.work().status == "done"


def test_a_change_to_what_the_steps_yield_needs_a_new_version(shop):
    shop.create(setup="true").work()
    of_tasks = {"command_started": lambda r: r.command.split()[0], "goal_noted": lambda r: "note"}
    yielded = " ".join(of_tasks[r.kind](r) for r in shop.records if r.kind in of_tasks)
    assert (STEPS_VERSION, yielded) == (
        3,
        "reserve verify note branch enter enter provide provide true true keep keep seat seat "
        "enter note seat commit salvage note verify enter provide true keep test discard "
        "findnewdependencies note "
        "diff note enter seat salvage note merge note "
        "verify enter provide true keep test discard findnewdependencies note",
    )


@pytest.mark.parametrize("approves", [True, False])
def test_a_task_that_it_merged_with_no_verdict_is_put_to_the_human(shop, stored, approves):
    approval = '"detail":"Fine.\\nDECISION: approve","passed":true'
    stored = stored.replace(approval, '"detail":"I cannot accept this.","passed":null')
    open_up_to(shop, stored, '"move":"pause"')
    shop.work()
    goal = shop.resume()
    assert (goal.needs, "I cannot accept this." in goal.proposal) == (["verdict"], True)
    shop.script["work"] = lambda turn: turn.write(f"{turn.task}.txt", "anew")
    assert shop.resume(approve=approves).status == "done"
    assert ("a" in [turn.task for turn in shop.had("work")]) is not approves
