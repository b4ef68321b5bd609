"""Votes and approvals, as models really write them."""

import pytest

from csp.modes.answers import votes


@pytest.mark.parametrize(
    ("text", "letter"),
    [
        *((text, "B") for text in [
            "VOTE: B", "**Vote: b**", "VOTE: [B]", "VOTE: Proposal B.", "**VOTE:** `B`",
            "VOTE: <B>",
            "vote:B\r\n", "## Final vote: **Proposal B**", "VOTE:\nB", "- VOTE - B", "VOTE：B",
            "I vote for Proposal B, since A leaks.", "My vote is B", "Proposal B", "b.",
            "VOTE: A\nOn second thought:\nVOTE: B", "> VOTE: A\nVOTE: B",
            "VOTE: (B) because A is slow",
            "VOTE: B\nOthers may vote for A.", "VOTE: B, a clear winner", "```\nVOTE: B\n```",
            "Proposal A is weak.\n\nVOTE: B — not A",
            "VOTE: B\nThe other one only says:\n```\nVOTE: A\n```",
        ]),
        ("VOTE: a", "A"),
        ("VOTE: A is my pick", "A"),
        ("VOTE: abstain", "abstain"),
        *((text, None) for text in [
            "VOTE: D", "VOTE: A or B", "VOTE: A, B", "VOTE: A/B.", "VOTE: both", "VOTE: <letter>",
            "Vote: a tough call", "VOTE: I think so", "Proposal A is weak, and B too.", "",
            "I would not vote for A.", "I can't vote for B.", "I cannot vote for B.",
            "VOTE: A and Proposal B are equal", "I was tempted to vote for A, but B is better.",
        ]),
    ],
)  # fmt: skip
def test_a_vote(text, letter):
    assert votes.vote_in(text, "ABC") == letter


@pytest.mark.parametrize(
    ("text", "is_yes"),
    [
        ("Yes.", True),
        ("LGTM", True),
        ("no, too risky", False),
        ("ok but wait", None),
        ("ok what does this delete?", None),
        ("yes?", None),
        ("now?", None),
    ],
)
def test_an_approval(text, is_yes):
    assert votes.approval_in(text) is is_yes
