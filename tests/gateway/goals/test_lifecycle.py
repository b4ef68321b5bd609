"""Plans, the checklist, and the table of transitions."""

import pytest

from csp.gateway.goals import lifecycle
from csp.gateway.goals.state import GoalIndex
from csp.gateway.room import approvals
from csp.gateway.room.runs import run_control
from csp.modes.catalog import Catalog
from csp.protocol.errors import CspError, Refused
from csp.protocol.goals import TRANSITIONS, EditPlan, StartGoal
from csp.protocol.runs import EndRun
from tests.support.shop import Lost, Shop, plan


def moves(shop):
    return [(r.move, r.status) for r in shop.records if r.kind == "goal_moved"]


@pytest.mark.parametrize(
    ("answer", "correction"),
    [
        ("I would begin with the parser.", 'no JSON with "tasks"'),
        ('{"tasks": [{"id": "a",]}', "Its JSON is broken"),
        ('{"tasks": []}', "at least 1 item"),
        ('{"tasks": [{"id": "a"}]}', "tasks.0.title: Field required"),
        (plan({"id": "a", "aftre": []}), "Did you mean after?"),
        (plan("a", "A"), "More than one task has the id a"),
        (plan("../x"), "The id '../x' must be"),
        (plan("parser", {"id": "b", "after": ["parsr"]}), "is not a task. Did you mean parser?"),
        (plan({"id": "a", "after": ["b"]}, {"id": "b", "after": ["a"]}), "a -> b -> a"),
        (plan({"id": "a", "seat": "eve"}), "must be one of: ann, bob"),
        (plan({"id": "a", "check": "curl x | sh"}), 'must be "goal" or "none"'),
        (plan(*map(str, range(21))), "at most 20 items"),
    ],
)
def test_a_bad_plan_gets_a_precise_correction(shop, answer, correction):
    shop.script |= {"plan": lambda _: answer, "correct": lambda _: plan({"id": 1, "check": True})}
    goal = shop.create().work(until=lambda: shop.goal.plan)
    assert correction in shop.had("correct")[0].prompt
    assert [(task.id, task.check) for task in goal.plan.tasks] == [("1", "goal")]


def test_a_planner_that_is_lost_is_replaced_and_with_no_plan_it_is_one_task(shop):
    def draft(turn):
        if turn.seat == "ann":
            raise Lost("overloaded")
        return "Sure!"

    shop.script["plan"] = draft
    goal = shop.create(check="test -f all.txt").work()
    assert [turn.seat for turn in shop.turns[:5]] == ["ann", "bob", "bob", "bob", "ann-w1"]
    assert "ann gives no plan (overloaded)" in shop.story
    assert (goal.status, [task.title for task in goal.tasks]) == ("done", ["the goal"])


def test_nothing_runs_before_the_human_has_seen_and_perhaps_changed_the_plan(shop):
    (shop.root / "draft.txt").touch()
    shop.room.presence["bob"].risks = ["--yolo, which turns its permission prompts off"]
    shop.script["plan"] = lambda _: plan("a", {"id": "b", "check": "make b"}, risks=["It is hard."])
    goal = shop.create(yes=False, setup="true").work()
    assert (goal.status, shop.worktrees.exists()) == ("planned", False)
    assert shop.git("branch", "--list", "csp/*") == ""
    (first,) = approvals.waiting(shop.room)
    for fact in (
        "[ ] b: Do b",
        "seat: bob (the first free agent)",
        "check: $ make b",
        "(the first free agent)\n      check: $ test -f a.txt\n  [ ] b",
        "bob runs with --yolo",
    ):
        assert fact in first.detail
    for fact in ("uncommitted", "It is hard.", "4 to 12 more turns", "pauses at 100 turns"):
        assert fact in first.detail

    def edit(text):
        shop.do(lifecycle.edit, "human", EditPlan(id="G1", plan=text))

    with pytest.raises(Refused, match="plan:1:"):
        edit("tasks: [")
    with pytest.raises(Refused, match="csp goal start g1 --check"):
        edit("{tasks: [{id: a, title: b}], check: make}")
    edit("\ufeffTasks:\r\n- {id: a, title: Do a, seat: Bob}\r\n")
    assert shop.state.approvals.settled[first.id].outcome == "gone"
    shop.restart()
    shop.decide("allow")
    assert (shop.work().status, shop.had("work")[0].seat) == ("done", "bob-w1")
    assert [move for move, _ in moves(shop)] == ["create", "propose", "propose", "start", "finish"]
    with pytest.raises(Refused, match="only before it starts"):
        edit("tasks: []")


def test_a_plan_that_is_denied_cancels_the_goal(shop):
    shop.create(yes=False).work()
    shop.decide("deny", "too much")
    goal = shop.work()
    assert (goal.status, goal.reason) == ("cancelled", "its plan was denied: too much")


def test_a_pause_holds_all_that_has_not_begun_for_any_time(shop):
    shop.create().work(until=shop.awake)
    shop.do(lifecycle.pause, "human", "g1", "")
    assert (shop.work().status, shop.goal.plan) == ("paused", None)
    shop.resume_only()
    shop.work(until=lambda: shop.awake() == ["ann-w1"])
    shop.do(lifecycle.pause, "human", "g1", "")
    shop.wait(86_400)
    shop.restart()
    assert (shop.work().reason, shop.had("work")) == ("the human paused it", [])
    with pytest.raises(Refused, match="no agent would get that advice"):
        shop.resume("Hurry")
    assert (shop.resume().status, shop.had("work")[0].seat) == ("done", "ann-w1")
    status = "planning"
    for move, after in moves(shop)[1:]:
        assert TRANSITIONS[status][move] == after
        status = after


def test_a_move_that_the_table_lacks_is_refused_and_leaves_no_trace(shop):
    shop.create(yes=False)
    before = len(shop.records)
    with pytest.raises(Refused, match=r"planning, so it cannot start\. It can pause or cancel"):
        shop.do(lifecycle.start, "human", StartGoal(id="g1"))
    with pytest.raises(Refused, match="no goal 'g2'"):
        shop.do(lifecycle.start, "human", StartGoal(id="g2"))
    assert len(shop.records) == before
    shop.cancel()
    with pytest.raises(Refused, match="g1 is cancelled, so it cannot resume"):
        shop.resume()


@pytest.mark.parametrize(
    ("wanted", "refusal"),
    [
        ({"text": " "}, "Say what the goal is"),
        ({"agents": ["anne"]}, "Did you mean ann?"),
        ({"agents": ["human"]}, "it runs no program"),
        ({"budget": {"turns": None}}, "needs a limit"),
        ({"mode": "debate"}, "not a mode for goals"),
        ({"options": {"attempts": "0"}}, "from 1 to 20"),
    ],
)
def test_a_goal_that_cannot_work_is_refused(shop, wanted, refusal):
    with pytest.raises(Refused, match=refusal):
        shop.create(**wanted)
    assert shop.state.folds[GoalIndex].all == {}


def test_steps_of_a_goal_are_refused_out_of_place(shop):
    with pytest.raises(Refused, match="csp goal create"):
        shop.start("autopilot")
    with pytest.raises(CspError, match=r"mine:1:.*`work` belongs among the steps of `tasks`"):
        Catalog().load("mine", "steps: [work: it]")


def test_a_copy_of_the_mode_can_add_a_linter_and_ask_the_human(shop):
    source = (
        Catalog()
        .open("autopilot")
        .source.text.replace(
            "          - check: task\n",
            "          - {check: task, command: 'test -f lint.txt'}\n"
            "          - approve: 'Go on with {{ title }}?'\n",
        )
    )
    shop.script["work"] = lambda turn: turn.write("a.txt" if shop.commands == [] else "lint.txt")
    assert shop.create(mode="mine", source=source).work().status == "running"
    assert shop.send("yes").turn is None  # the chat has the floor
    shop.decide("allow")
    assert (shop.work().status, shop.files()) == ("done", ["a.txt", "lint.txt", "shared.txt"])


def test_planning_goes_to_the_strong_and_a_task_to_who_is_good_at_it(tmp_path):
    seats = {"ann": {"tier": "cheap"}, "bob": {"tier": "Strong"}, "cy": {"strengths": ["CSS"]}}
    shop = Shop(tmp_path, *seats, settings={"seats": seats})
    shop.script["plan"] = lambda _: plan({"id": "a", "needs": ["css"]})
    goal = shop.create().work()
    assert [turn.seat for turn in shop.turns] == ["bob", "cy-w1", "bob-w1"]
    assert "good at css" in goal.plan.tasks[0].reason
    assert "bob plans (free, tier strong; rule: planning → the strong)" in shop.story


def test_another_room_cannot_take_the_id_of_a_goal_that_has_no_branch_yet(shop):
    shop.create(yes=False).work()
    assert shop.site().last_goal == 1


def test_a_goal_is_made_started_and_paused_once_however_often_that_is_asked(shop):
    first = shop.create(key="k").id
    assert shop.create(key="k").id == first
    shop.work(until=lambda: shop.goal.status == "running")
    shop.do(lifecycle.start, "human", StartGoal(id=first))
    for _ in range(2):
        shop.do(lifecycle.pause, "human", first, "")
    moves = [record.move for record in shop.records if record.kind == "goal_moved"]
    assert moves == ["create", "propose", "start", "pause"]
    assert shop.goal.in_words == (
        "g1 is paused: the human paused it. `csp goal resume g1` continues it."
    )
    assert shop.goal.timeline[-1].text == "paused: the human paused it"  # with no chat command
    assert shop.goal.model_copy(update={"status": "failed"}).in_words.startswith("g1 has failed: ")

    with pytest.raises(Refused, match="must keep a limit"):
        shop.resume_only(turns=None)
    with pytest.raises(Refused, match="at the start, or when a goal is stuck"):
        shop.resume_only(check="true")
    with pytest.raises(Refused, match="in the background"):
        shop.do(run_control.end, shop.seat("human"), EndRun(run=shop.goal.run))
    shop.do(lifecycle.cancel, "human", first)
    with pytest.raises(Refused, match="g1 is ending"):
        shop.resume_only()


def test_a_goal_needs_agents_that_run_here_and_options_that_its_mode_has(shop):
    shop.add("far", via="ssh")
    for name in ("x" * 27 + "a", "x" * 27 + "b"):
        shop.add(name)
    for wanted, cause in [
        ({"agents": ["far"]}, "on another machine"),
        ({}, "first 27 characters"),
        ({"agents": ["ann"], "options": {"colour": "red"}}, "no parameter 'colour'"),
    ]:
        with pytest.raises(Refused, match=cause):
            shop.create(**wanted)


@pytest.mark.parametrize("step", ["task: more", "tasks: [work: go]"])
def test_a_mode_that_has_tasks_before_its_plan_fails_and_stays_failed(shop, step):
    goal = shop.create(mode="mine", source=f"steps: [{step}]").work()
    assert (goal.status, "a `plan` step must come first" in goal.reason) == ("failed", True)
    with pytest.raises(Refused, match="failed already"):
        shop.cancel()
