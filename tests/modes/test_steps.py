"""What the rarer steps do, and each mistake that a step can point out before it runs."""

import pytest

from csp.gateway.room.runs import reconciler, run_control
from csp.modes.builtin import STEP_KINDS
from csp.modes.catalog import Catalog
from csp.modes.engine.actions import Outcome, Reveal
from csp.modes.engine.coroutines import CoroutineScheduler, Fork, Position, Until
from csp.modes.format import loader
from csp.modes.format.document import InvalidDocument
from csp.modes.format.loader import ModeSource
from csp.protocol.runs import NextTurn
from tests.support.room import PureRoom

ASK = "{ask: agents, prompt: go}"
TOOL = "{tool: shop__buy, arguments: {what: ['{{ topic }}', 2], isGift: true}}"


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("steps: [{ask: agents, prompt: go, first: true, sealed: true}]", "asks in turn"),
        ("steps: [{ask: agents, prompt: go, decide: [yes]}]", "two words or more"),
        ("steps: [{tool: a, arguments: {b: ['{{ topik }}']}}]", "no variable `topik`"),
        (f"steps: [{{repeat: [{ASK}]}}]", "with `steps` beside it"),
        (f"steps: [{{repeat: 1, from: 2, steps: [{ASK}]}}]", "it has no rounds"),
        ("steps: [check: task]", "inside `tasks`"),
        ("steps: [{tasks: [work: go], attempts: many}]", "write a number"),
        ("steps: [{ask: agents, prompt: go, id: 1st}]", "starts with a letter"),
        (f"roles: {{a: {{b: c}}}}\nsteps: [{ASK}]", "write a number such as 1"),
        (f"roles: {{a: 1+, b: 1+}}\nsteps: [{ASK}]", "only one role"),
        (f"roles: {{a: [human], b: [a]}}\nsteps: [{ASK}]", "no seats of its own"),
        ("steps: [{call: debate, with: {runds: 2}}]", "Did you mean rounds"),
        ("steps: [{ask: agents, prompt: '" + "x" * 17_000 + "'}]", "characters at most"),
        ("steps:\n\t- end: complete", "not tabs"),
        ("steps: " + "[" * 50 + "]" * 50, "nested too deeply"),
        (
            "steps: [{ask: agents, prompt: a, id: a}, {ask: agents, prompt: b, id: b},"
            " {vote: a, id: v}, {vote: b, among: v}]",
            "a vote on another step",
        ),
    ],
    ids=range(16),
)
def test_a_mistake_is_found_before_the_run(source, problem):
    with pytest.raises(InvalidDocument, match=problem):
        Catalog().load("m", source)


@pytest.mark.parametrize(("status", "ending"), [(0, "complete"), (1, "failed")])
def test_a_tool_gets_its_arguments_as_json_and_its_error_ends_the_run(status, ending):
    room = PureRoom("ann")
    run = room.start("m", source=f"steps: [{TOOL}]")
    ((task, call),) = room.room.live.commands.items()
    assert (call.name, call.arguments) == ("shop__buy", {"what": ["the topic", 2], "isGift": True})
    room.do(reconciler.command_ended, run, task, "sold out", status)
    assert (room.run.status, room.run.result) == (ending, "sold out")


def test_a_parameter_cannot_lift_the_bound_of_a_loop():
    room = PureRoom("ann")
    room.start("m", source=f"params: {{n: 2}}\nsteps: [{{repeat: n, steps: [{ASK}]}}]", n="101")
    assert "100 rounds at most" in room.run.reason


def test_a_step_that_is_asked_again_in_a_loop_unmasks_its_earlier_answers():
    room = PureRoom("ann")
    loop = "{repeat: 2, steps: [{ask: agents, prompt: go, sealed: true, id: a}]}"
    room.start("m", source=f"steps: [{loop}, vote: a]")
    replies = iter(["first", "second", "VOTE: A"])
    room.play(lambda *_: next(replies))
    assert room.run.winner.content == "second"
    assert ("ann", "first") in room.log()


def test_an_error_in_one_coroutine_ends_its_siblings_and_reaches_their_parent():
    def waits():
        yield [Reveal()]

    def forks():
        yield Fork([waits()])

    def fails():
        yield [Reveal()]
        raise ValueError("broken")

    def parent():
        try:
            yield Fork([fails(), forks()])
        except ValueError as error:
            return str(error)

    strands = CoroutineScheduler(parent(), Position())
    strands.resume(strands.all[0])
    strands.resume(strands.all[1], [Outcome()])
    assert (strands.all, strands.result) == ([], "broken")


def test_strands_that_can_never_go_on_are_an_error_and_no_hang():
    strands = CoroutineScheduler((wait for wait in [Until(lambda: False)]), Position())
    with pytest.raises(RuntimeError, match="wait for each other"):
        strands.resume(strands.all[0])


def test_a_step_can_take_the_keys_of_another():
    source = f"steps: [&first {ASK}, {{<<: *first, prompt: again}}]"
    steps = Catalog().load("m", source)["m"].mode.steps
    assert [(step.ask, step.prompt) for step in steps] == [
        (["agents"], "go"),
        (["agents"], "again"),
    ]


def test_a_call_must_give_each_parameter_that_has_no_default():
    inner = ModeSource("inner", f"params: {{size: , colour: red}}\nsteps: [{ASK}]", "a test")

    def load(steps):
        return loader.load(
            ModeSource("m", f"steps: {steps}", "a test"), lambda _: inner, STEP_KINDS
        )

    assert load("[{call: inner, with: {size: 1}}, {call: inner, with: {size: 2}}]")["inner"]
    with pytest.raises(InvalidDocument, match="inner needs `size`"):
        load("[call: inner]")


def test_a_steps_own_timeout_skips_a_seat_and_a_command_can_be_skipped():
    room = PureRoom("ann")
    room.start(
        "m", source="steps: [{ask: agents, prompt: go, timeout: 5, optional: true}, run: ls]"
    )
    room.wait(6)
    assert room.do(run_control.pass_turn, room.seat("human"), NextTurn()).seats == ["the command"]
    assert [turn.reason for turn in room.run.passed_over] == ["no answer in 5s"]
    assert room.run.status == "failed"
