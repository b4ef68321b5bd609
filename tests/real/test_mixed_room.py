"""One room with four different CLIs and an ACP seat holds a consensus, and then reaches a goal."""

import json

import pytest

from tests.real.drivers import DRIVERS
from tests.real.test_goal import await_the_end
from tests.rig.dialogue import Reply
from tests.support.voting import proposals_on, vote_for

SEATS = ("claude", "codex", "copilot", "pi", "ann=acp:opencode acp")
FAVOURITES = {"claude": "PI", "codex": "PI", "copilot": "PI", "pi": "CODEX", "opencode": "CLAUDE"}


def voter(turn):
    if proposals_on(turn.newest):
        return Reply(vote_for(f"of {FAVOURITES[turn.cli]}.", turn.newest))
    return Reply(f"The proposal of {turn.cli.upper()}.")


def coder(turn):
    if turn.tool_results:
        return Reply("NOOP" if "Review another" in turn.newest else "I have written it.")
    if "Plan this goal" in turn.newest:
        return Reply(json.dumps({"tasks": [{"id": "one", "title": "Set it", "seat": "copilot"}]}))
    if "Review another" in turn.newest:
        return Reply(tool=("vote", {"choice": "approve" if "+two" in turn.newest else "revise"}))
    return DRIVERS[turn.cli].command("echo two > total.txt")


@pytest.mark.slow_start
def test_five_agents_hold_a_consensus_and_two_of_them_code_and_review_a_goal(rig):
    rig.write("work/total.txt", "one\n")
    rig.run("git", "add", ".")
    rig.run("git", "commit", "--quiet", "--message", "Add the total")
    rig.script = voter
    rig.up(*SEATS, size=(240, 80))

    run = json.loads(rig.csp("run", "consensus", "Which cache?", "--json").stdout)
    assert (run["status"], run["passed_over"], len(run["turns"])) == ("complete", [], 10)
    assert (run["winner"]["seat"], run["tally"]) == ("pi", {"pi": 3, "claude": 1, "codex": 1})

    rig.script = coder
    rig.model.turns.clear()
    flags = "--yes", "--agents", "copilot,pi", "--check", "grep two total.txt"
    rig.csp("goal", "create", "Set the total to two", *flags)
    goal = await_the_end(rig, "g1")
    assert goal["status"] == "done", goal["timeline"]
    for words, cli in {"Do this task": "copilot", "Review another": "pi"}.items():
        assert {turn.cli for turn in rig.turns() if words in turn.newest} == {cli}
    assert rig.run("git", "show", "csp/g1:total.txt").stdout == "two\n"
    assert rig.run("git", "status", "--porcelain", "-uall").stdout == ""
