"""Agents that lie, fail, loop or spend."""

import pytest

from csp.gateway.room.usage import budgets
from csp.protocol.errors import Refused
from csp.protocol.usage import UsageTotals, UsageUpdate
from tests.support.shop import APPROVE, REVISE, Lost, Shop, plan

WITHOUT_A_CHECK = """
steps:
  - {plan: agents, prompt: Plan this goal}
  - tasks: [work: "Do this task: {{ task }}", merge: it]
"""


@pytest.mark.parametrize("check", ["test -f a.txt", "true", ""])
def test_an_agent_that_only_claims_success_never_yields_done(shop, check):
    shop.script |= {"work": lambda _: "Done. All tests pass.", "advice": lambda _: "Write a.txt."}
    goal = shop.create(check=check).work()
    assert (goal.status, goal.proposal) == ("paused", "Write a.txt.")
    assert "4 attempts failed. In the last, bob-w1 changed nothing" in goal.reason
    assert [turn.seat for turn in shop.had("work")][:3] == ["ann-w1", "ann-w1", "bob-w1"]

    shop.script["work"] = lambda turn: turn.write("a.txt")
    assert shop.resume("It is a plain file.").status == "done"
    assert "Your user says: It is a plain file." in shop.had("work")[-1].prompt


def test_a_goal_fails_if_the_agents_agree_that_there_is_nothing_to_change(shop):
    shop.script |= {"plan": lambda _: plan("a", "b"), "work": lambda _: "NOTHING TO CHANGE"}
    goal = shop.create(check="true").work()
    assert (goal.status, goal.reason) == ("failed", "nothing was changed")


def test_a_goal_fails_if_its_mode_leaves_out_the_check(shop):
    goal = shop.create(mode="mine", source=WITHOUT_A_CHECK).work()
    assert (goal.status, shop.files()) == ("failed", ["a.txt", "shared.txt"])
    assert "the check has not passed" in goal.reason


def test_a_file_that_git_ignores_cannot_carry_the_whole(shop):
    shop.commit(".gitignore", "a.txt\n")
    shop.script["work"] = lambda turn: turn.write("a.txt") and turn.write(str(len(shop.turns)))
    goal = shop.create().work()
    assert (goal.status, goal.reason) == ("failed", "the check still fails on the merged work")


def test_the_same_failure_twice_changes_the_seat_and_another_failure_does_not(shop):
    errors = iter(["red in 0.1s", "blue in 0.2s", "blue in 0.3s", ""])
    shop.script["work"] = lambda turn: turn.write("error", next(errors))
    assert shop.create(check="! grep . error").work().status == "done"
    *own, heir = shop.had("work")
    assert ([turn.seat for turn in own], heir.seat) == (["ann-w1"] * 3, "bob-w1")
    assert "ann-w1 said: I wrote error" in heir.prompt
    assert "try another approach" in heir.prompt
    assert [turn.seat for turn in shop.had("review")] == ["ann-w1b"]  # both others wrote some


def test_a_stuck_task_pauses_the_goal_only_once_the_others_are_through(shop):
    shop.script |= {
        "plan": lambda _: plan("a", "b", {"id": "c", "after": ["b"]}),
        "review": lambda turn: REVISE if turn.task == "a" else APPROVE,
    }
    goal = shop.create(check="true", options={"attempts": "1"}).work()
    assert (goal.status, [t.state for t in goal.tasks]) == ("paused", ["stuck", "merged", "merged"])


def test_a_check_that_failed_for_an_outside_reason_runs_again_on_resume(shop):
    assert shop.create(check=f"cat {shop.root.parent}/database").work().status == "paused"
    (shop.root.parent / "database").touch()
    assert shop.resume().status == "done"


def test_a_check_that_never_passes_ends_as_failed_with_its_cause_and_a_next_step(shop):
    shop.script["plan"] = lambda _: plan("a", {"id": "b", "after": ["a"]})
    goal = shop.create(check="echo no database; false", options={"attempts": "2"}).work()
    assert (goal.status, list(goal.changes)) == ("paused", ["csp/g1-a"])
    assert "the goal fails if the task fails again" in goal.next_step

    goal = shop.resume()
    assert (goal.status, [turn.task for turn in shop.had("work")]) == ("failed", ["a"] * 4)
    assert "failed (exit status 1): no database; task b: it needs a" in goal.reason
    assert "**Changed** on `csp/g1-a`" in goal.result
    assert f"`git diff {goal.base[:12]} csp/g1-a`" in goal.next_step in goal.result


def test_advice_earns_a_task_more_attempts_but_not_for_ever(shop):
    shop.create(check="false", options={"attempts": "1"}).work()
    assert [shop.resume("Try this.").status for _ in range(3)] == ["paused", "paused", "failed"]


def test_a_goal_that_is_cancelled_while_stuck_keeps_the_cause(shop):
    shop.create(check="echo no database; false", options={"attempts": "1"}).work()
    goal = shop.cancel()
    assert goal.reason.startswith(
        "the human cancelled it, while it was paused: task a: 1 attempt failed"
    )
    assert goal.reason.endswith("no database")


def test_an_agent_that_aborts_each_merge_uses_up_its_attempts(shop):
    def work(turn):
        if "conflict" not in turn.prompt:
            return turn.write("shared.txt", turn.task)
        shop.git.at(str(turn.folder))("merge", "--abort")
        return "Resolved."

    shop.script |= {"plan": lambda _: plan("a", "b"), "work": work}
    goal = shop.create(check="", options={"attempts": "2"}).work()
    assert (goal.status, len(shop.had("work"))) == ("paused", 4)


def test_a_task_that_goes_back_gets_what_was_merged_meanwhile(shop):
    shop.script["plan"] = lambda _: plan("a", "b")
    goal = shop.create(check="test -f a.txt").work()  # which b cannot pass alone
    assert (goal.status, shop.files()) == ("done", ["a.txt", "b.txt", "shared.txt"])
    assert any("failed" in turn.prompt for turn in shop.had("work") if turn.task == "b")


def test_a_worker_is_told_if_merged_tasks_conflict_with_its_work(shop):
    def work(turn):
        is_told = "Resolve the conflicts in: shared.txt" in turn.prompt
        turn.write("shared.txt", "both" if is_told else turn.task)
        return turn.write(f"{turn.task}.txt")

    shop.script |= {"plan": lambda _: plan("a", "b"), "work": work}
    goal = shop.create(check="test -f a.txt").work()
    assert (goal.status, shop.read("shared.txt")) == ("done", "both")


def test_conflict_markers_are_never_merged(shop):
    shop.script |= {
        "plan": lambda _: plan("a", "b"),
        "work": lambda t: "Resolved!" if "conflict" in t.prompt else t.write("shared.txt", t.task),
    }
    goal = shop.create(check="true").work()
    assert (goal.status, goal.merged, len(shop.read("shared.txt"))) == ("paused", 1, 1)
    assert "conflict markers are left in shared.txt" in goal.reason


def test_a_seat_that_is_out_of_quota_hands_over_its_work_and_its_notes(shop):
    def unless_ann(act):
        def answer(turn):
            if turn.seat.startswith("ann"):
                turn.write("half.txt")
                raise Lost("out of quota")
            return act(turn)

        return answer

    shop.script |= {step: unless_ann(shop.script[step]) for step in ("work", "review")}
    goal = shop.create().work()
    assert (goal.status, shop.files()) == ("done", ["a.txt", "half.txt", "shared.txt"])
    assert "ann-w1 was interrupted: out of quota" in shop.had("work")[1].prompt
    assert [turn.seat for turn in shop.had("review")] == ["bob-w1b"]


def test_a_seat_that_retries_after_a_rate_limit_is_skipped(shop):
    shop.create().work(until=lambda: shop.awake() == ["ann-w1"])
    shop.claim("ann-w1")
    shop.progress("ann-w1", "submitted")
    shop.report("ann-w1", "busy", "retrying after a rate limit or an API error", stall="retrying")
    shop.wait(121)
    assert (shop.work().status, shop.had("work")[0].seat) == ("done", "bob-w1")


def test_with_no_agent_left_it_waits_for_the_human(shop):
    work = shop.script["work"]

    def fail(_):
        raise Lost("signed out")

    shop.script["work"] = fail
    goal = shop.create().work()
    assert (goal.status, len(shop.had("work"))) == ("paused", 4)
    assert "no agent answers (ann-w1: signed out; bob-w1: signed out)" in goal.reason
    shop.script["work"] = work
    assert shop.resume().status == "done"


@pytest.mark.parametrize(
    ("unit", "most", "words"),
    [
        ("tokens", 1000, "1,500 of 1,000 tokens"),
        ("cost", 1, "$2.00 of $1.00"),
        ("minutes", 2, "3m00s of 2m00s of work"),
        ("tool_calls", 5, "9 of 5 tool calls"),
        ("turns", 2, "2 of 2 turns"),
    ],
)
def test_each_budget_pauses_it_with_the_reason(shop, unit, most, words):
    def work(turn):
        spending = UsageTotals(output_tokens=1500, seconds=180, tool_calls=9)
        shop.do(
            budgets.record_usage, shop.seat(turn.seat), UsageUpdate(key="1", spending=spending), 2.0
        )
        return turn.write("a.txt")

    shop.script["work"] = work
    goal = shop.create(budget={unit: most}).work()
    assert (goal.status, shop.had("review")) == ("paused", [])
    assert words in goal.reason
    assert shop.send("The room goes on").wakes == shop.awake() == ["ann", "bob"]
    with pytest.raises(Refused, match=f"--max-{unit.replace('_', '-')} N"):
        shop.resume()
    assert shop.resume(**{unit: 10 * most}).status == "done"


def test_the_budget_of_a_foreground_run_holds_no_worker(tmp_path):
    shop = Shop(tmp_path, run={"tokens": 10})
    shop.create().work(until=lambda: shop.goal.status == "running")
    shop.start("debate")
    shop.do(
        budgets.record_usage,
        shop.seat("ann"),
        UsageUpdate(
            key="1", spending=UsageTotals(input_tokens=10), messages=list(shop.seat("ann").waiting)
        ),
        0.0,
    )
    assert (shop.work().status, shop.holders) == ("done", ["ann", "bob"])


def test_a_mistyped_check_or_setup_costs_no_turn_and_can_be_corrected(shop):
    assert (
        "the setup `flase` failed"
        in shop.create(setup="flase", check="tesst -f a.txt").work().reason
    )
    goal = shop.resume(setup="true")
    assert (goal.status, len(shop.had("work"))) == ("paused", 1)
    assert "tesst: not found" in goal.reason.replace("command not", "not")
    shop.resume_only(check="test -f a.txt")
    shop.work(until=lambda: shop.had("review"))
    shop.restart()
    assert (shop.work().status, shop.goal.check, len(shop.turns)) == ("done", "test -f a.txt", 3)


def test_a_limit_on_cost_that_cannot_bind_is_warned_of(shop):
    def draft(turn):
        for key in "12":
            spent = UsageUpdate(
                key=key,
                spending=UsageTotals(input_tokens=9),
                messages=[*shop.seat("ann").submitted],
            )
            shop.do(budgets.record_usage, shop.seat(turn.seat), spent, None)
        return plan("a")

    shop.script["plan"] = draft
    assert "does not apply" in shop.create(yes=False, budget={"cost": 5}).work().checklist
    assert [notice[:17] for notice in shop.notices()] == ["No price is known"]
