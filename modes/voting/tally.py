"""Ballots and their count."""

import itertools
import random
import string
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from csp.modes.engine.results import Answer, author_of
from csp.protocol.runs import Tally
from csp.protocol.text import shorten

MAX_PROPOSAL_CHARS = 20_000  # judges favour length
_FEWEST_WITHOUT_SELF_VOTES = 3  # with two, barring them would tie every vote

Ballot = dict[str, Answer]  # by letter


def ballots(
    voters: Sequence[str], proposals: Sequence[Answer], rng: random.Random
) -> dict[str, Ballot]:
    """Give each voter the proposals in an order of its own, since judges favour the first."""
    made = {}
    for voter in voters:
        bars_own = len(voters) >= _FEWEST_WITHOUT_SELF_VOTES
        choices = [answer for answer in proposals if not (bars_own and author_of(answer) == voter)]
        # Unlike `shuffle`, `random` gives the same in every Python, which a restart relies on.
        choices.sort(key=lambda _: rng.random())
        made[voter] = dict(zip(_letters(), choices, strict=False))
    return {voter: ballot for voter, ballot in made.items() if ballot}


def print_ballot(ballot: Ballot, with_aliases: bool) -> str:
    """Return a ballot as text. Each line is quoted, so a proposal cannot pose as anything else."""
    blocks = []
    for letter, answer in ballot.items():
        alias = f" ({answer.seat})" if with_aliases and answer.seat != author_of(answer) else ""
        lines = shorten(answer.text, MAX_PROPOSAL_CHARS).strip().splitlines()
        blocks.append("\n".join([f"Proposal {letter}{alias}:", *(f"> {line}" for line in lines)]))
    return "\n\n".join(blocks)


def count(
    proposals: Sequence[Answer], choices: Mapping[str, Answer | None], quorum: int | None
) -> Tally:
    """Count the votes. `choices` has every voter, and the default quorum is over half of them."""
    cast = Counter(author_of(answer) for answer in choices.values() if answer is not None)
    authors = sorted(map(author_of, proposals), key=lambda author: (-cast[author], author))
    quorum = quorum or len(choices) // 2 + 1
    leaders = [author for author in authors if cast[author] == cast[authors[0]]]
    return Tally(
        votes={author: cast[author] for author in authors},
        choices={voter: author_of(a) if a else None for voter, a in choices.items()},
        quorum=quorum,
        winner=leaders[0] if len(leaders) == 1 and cast.total() >= quorum else None,
    )


def _letters() -> Iterator[str]:
    pairs = map("".join, itertools.product(string.ascii_uppercase, repeat=2))
    return itertools.chain(string.ascii_uppercase, pairs)
