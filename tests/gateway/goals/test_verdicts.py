"""Only a clear approval merges, and a review covers what it claims."""

import functools

import pytest

from csp.gateway.room.runs import mid_turn
from csp.protocol.errors import Refused
from csp.protocol.runs import Vote
from tests.support.shop import APPROVE, REVISE, Lost, Shop, plan

REFUSAL = "I cannot accept this: it deletes the failing test. Please restore it."
TESTS = "def test_total():\n    assert total() == 2\n\n\ndef test_tax():\n    assert tax()\n"


@pytest.mark.parametrize("said", [REFUSAL, "Hm.", "DECISION: approve, once the test is restored"])
def test_no_clear_verdict_goes_to_another_reviewer_and_then_to_the_human(shop, said):
    shop.script |= dict.fromkeys(["review", "reminder"], lambda _: said)
    goal = shop.create().work()
    assert (goal.status, goal.merged, goal.needs) == ("paused", 0, ["verdict"])
    first, second = shop.had("review")
    assert (first.seat != second.seat, said in second.prompt, said in goal.proposal) == (True,) * 3


def test_praise_from_before_the_reviewers_last_tool_call_merges_nothing(shop, monkeypatch):
    said = "Looks good to me. Let me run the tests.\n\nThree tests are red."
    shop.script |= dict.fromkeys(["review", "reminder"], lambda _: said)
    monkeypatch.setattr(shop, "reply", functools.partial(shop.reply, last_lines=1))
    goal = shop.create().work()
    assert (goal.status, goal.merged, goal.needs) == ("paused", 0, ["verdict"])


def test_a_plain_resume_sends_such_a_task_back_and_only_an_approval_merges_it(tmp_path):
    shop = Shop(tmp_path, "ann")
    shop.script |= dict.fromkeys(["review", "reminder"], lambda _: REFUSAL)
    shop.create().work()
    goal = shop.resume("Keep the test.")
    assert (goal.status, goal.merged) == ("paused", 0)
    assert REFUSAL in shop.had("work")[1].prompt
    assert "Your user says: Keep the test." in shop.had("work")[1].prompt

    shop.restart()
    goal = shop.resume(approve=True)
    assert (goal.status, "the human approves" in goal.result) == ("done", True)
    assert f"ann-w1b gives no clear verdict: {REFUSAL}" in goal.result


def test_an_approval_that_nothing_waits_for_is_refused(shop):
    shop.create(check="false", options={"attempts": "1"}).work()
    with pytest.raises(Refused, match="No task of g1 needs approval"):
        shop.resume(approve=True)


@pytest.mark.parametrize(
    ("said", "turns_of_work"),
    [
        ("**Verdict: Approve** ✅", 1),
        ("## DECISION: REQUEST_CHANGES", 2),
        ("**Decision:** Reject", 2),
    ],
)
def test_a_verdict_in_other_words_needs_no_further_turn(shop, said, turns_of_work):
    answers = iter([said, APPROVE])
    shop.script["review"] = lambda _: next(answers)
    assert shop.create().work().status == "done"
    assert (len(shop.had("work")), shop.had("reminder")) == (turns_of_work, [])


def test_the_words_of_a_reviewer_that_is_lost_reach_the_next(shop):
    def lose(_):
        raise Lost("out of quota")

    answers = iter(["It deletes data.", REVISE])
    shop.script |= {"review": lambda _: next(answers), "reminder": lose}
    goal = shop.create(options={"attempts": "1"}).work()
    assert ("It deletes data." in shop.had("review")[1].prompt, goal.merged) == (True, 0)


def test_the_reviewer_and_the_result_list_the_tests_that_were_changed(shop):
    shop.commit("tests/test_shop.py", TESTS)
    weakened = "def test_total():\n    assert total()\n"
    shop.script["work"] = lambda turn: turn.write("tests/test_shop.py", weakened)
    goal = shop.create(check="true").work()
    line = "tests/test_shop.py: deleted test_tax; changed test_total"
    assert goal.changed_tests == [line]
    assert line in shop.had("review")[0].prompt
    assert line in goal.result


def test_a_large_diff_is_reviewed_in_parts_and_each_file_left_out_is_named(shop):
    def work(turn):
        for name, lines in (("a.py", 8000), ("c.py", 8000), ("huge.py", 100_000)):
            turn.write(name, "".join(f"x{number} = 0\n" for number in range(lines)))
        turn.write("logo.png", "\0")
        return turn.write("b.py", "mended\n" if "It is bad" in turn.prompt else "bad line\n")

    def review(turn):
        return f"It is bad.\n{REVISE}" if "+bad line" in turn.prompt else APPROVE

    shop.script |= {"work": work, "review": review}
    goal = shop.create(check="").work()
    assert (goal.status, shop.read("b.py")) == ("done", "mended")
    assert "".join(turn.prompt for turn in shop.had("review")).count("+x7999 = 0") == 4
    for text in (goal.result, shop.had("review")[0].prompt):
        assert "- logo.png (binary)\n- huge.py (too large)" in text


def test_a_bare_approval_after_a_refusal_does_not_merge(shop):
    shop.script |= {"review": lambda _: REFUSAL, "reminder": lambda _: "DECISION: approve"}
    goal = shop.create().work()
    assert (goal.status, goal.merged, goal.needs) == ("paused", 0, ["verdict"])


@pytest.mark.parametrize("is_by_tool", [False, True])
def test_a_refusal_stands_although_its_reviewer_is_then_lost(shop, is_by_tool):
    def review(turn):
        if len(shop.had("review")) == 1 and is_by_tool:
            vote = Vote(choice="revise", reason="It is bad.")
            shop.do(mid_turn.vote, shop.seat(turn.seat), vote)
        elif len(shop.had("review")) == 1:
            return f"It is bad.\n{REVISE}"
        if len(shop.had("work")) == 1:
            raise Lost("out of quota")
        return APPROVE

    def work(turn):
        lines = "".join(f"x{number} = {len(shop.turns)}\n" for number in range(8000))
        return turn.write("a.txt", lines) and turn.write("b.txt", lines)

    shop.script |= {"work": work, "review": review}
    assert shop.create().work().status == "done"
    assert "It is bad." in shop.had("work")[1].prompt


def test_one_approval_merges_one_task(shop):
    shop.script |= dict.fromkeys(["review", "reminder"], lambda _: REFUSAL)
    shop.script["plan"] = lambda _: plan("a", "b")
    shop.create(check="true").work()
    goal = shop.resume(approve=True)
    assert (goal.status, goal.merged, goal.needs) == ("paused", 1, ["verdict"])
    assert shop.resume(approve=True).status == "done"


def test_the_result_has_the_whole_review(shop):
    caveat = "The migration cannot be undone."
    shop.script["review"] = lambda _: f"{'It is sound. ' * 60}\n\n{caveat}\n\nDECISION: approve"
    assert caveat in shop.create().work().result


def test_a_commit_that_a_worker_makes_on_the_goals_own_branch_keeps_it_from_done(shop):
    def work(turn):
        git = shop.git.at(str(turn.folder))
        git("checkout", "--quiet", "csp/g1")
        turn.write("unseen.txt")
        git("add", ".")
        git(*git.identity(), "commit", "--quiet", "--message", "Unseen")
        git("checkout", "--quiet", "csp/g1-a")
        return turn.write("a.txt")

    shop.script["work"] = work
    goal = shop.create().work()
    assert (goal.status, "1 commit that no reviewer saw" in goal.reason) == ("failed", True)


@pytest.mark.parametrize(
    ("said", "status"),
    [
        ("Bitte vorher den Test wiederherstellen.\nDECISION: approve", "paused"),
        ("MUST FIX: den Test wiederherstellen\nDECISION: approve", "paused"),
        ("Die Änderung erfüllt die Aufgabe.\nMUST FIX: none\nDECISION: approve", "done"),
    ],
)
def test_in_any_language_only_an_approval_with_nothing_to_fix_merges(shop, said, status):
    shop.script |= dict.fromkeys(["review", "reminder"], lambda _: said)
    goal = shop.create().work()
    assert (goal.status, goal.merged) == (status, status == "done")
    assert "MUST FIX: none" not in (goal.result or "")
