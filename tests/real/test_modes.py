"""The built-in modes, unattended, among three real CLIs."""

import json
from collections import Counter

from tests.rig.dialogue import Reply
from tests.support.voting import proposals_on, vote_for

SEATS = ("claude", "codex", "gemini")
FAVOURITES = {"claude": "CODEX", "codex": "CLAUDE", "gemini": "CLAUDE"}


def script(turn):
    if proposals_on(turn.newest):
        return Reply(vote_for(FAVOURITES[turn.cli], turn.newest).replace("VOTE:", "**Vote:**"))
    if "Check each against the code" in turn.newest:
        return Reply("1: agree\n2: agree\n3: agree")
    return Reply(f"1. The words of {turn.cli.upper()}.\n\n@all what do you say?")


def test_debate_consensus_and_code_review(rig):
    rig.script = script
    rig.up(*SEATS, wait=False)

    def play(*words, **options):
        rig.model.turns.clear()
        run = json.loads(rig.csp("run", *words, "--json", **options).stdout)
        rig.await_idle()
        assert (run["status"], run["passed_over"]) == ("complete", [])
        assert Counter(t.cli for t in rig.turns()) == Counter(t["seat"] for t in run["turns"])
        return run

    debate = play("debate", "Tabs or spaces?", "--rounds", "2")
    assert [turn["seat"] for turn in debate["turns"]] == [*SEATS, *SEATS, "claude"]
    for cli in SEATS:
        opening, rebuttal = rig.turns(cli)[:2]
        assert "The words of" not in opening.text
        assert all(other.upper() in rebuttal.text for other in SEATS if other != cli)

    consensus = play("consensus", "Which cache?")
    assert (consensus["winner"]["seat"], consensus["tally"]) == (
        "claude",
        {"claude": 2, "codex": 1},
    )
    assert len(consensus["turns"]) == 6

    review = play("code-review", "-", stdin="--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n+new = 1\n")
    assert all("+new = 1" in rig.turns(cli)[0].text for cli in SEATS)
    assert "- Raised by codex. Agreed by claude, gemini." in review["result"]
    assert len(review["turns"]) == 6
