"""The readers, on what a language model really replied to the built-in prompts.

`replies/expected.toml` says where the replies come from, and what each one means.
"""

import json
import re
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from csp.modes.answers import decisions, lists, opinions, votes
from csp.modes.goals import plans
from csp.modes.review import review_replies
from tests.support import reviewing
from tests.support.room import PureRoom
from tests.support.shop import Shop

FOLDER = Path(__file__).parent / "replies"
EXPECTED = tomllib.loads((FOLDER / "expected.toml").read_text())
CASES = [(kind, number) for kind in EXPECTED for number in EXPECTED[kind]]


def read_plan(prompt, reply):
    brief = SimpleNamespace(agents=["ann"], yes=True, check="pytest -q")
    tasks = plans.in_an_answer(reply, brief).tasks
    assert all(json.dumps(task.detail, ensure_ascii=False) in reply for task in tasks)
    return [" ".join([t.id, *(["after", *t.after] if t.after else [])]) for t in tasks]


def read_review(prompt, reply):
    if not review_replies.is_a_review(reply):
        return None
    items, remarks = lists.split(reply)
    findings, *notes = re.split(r"^(?=(?:## )?Notes$)", reply, flags=re.MULTILINE)
    assert remarks == "".join(notes).strip()
    assert " ".join(items).split() == re.sub(r"(?m)^\d+\. |^NONE$", "", findings).split()
    return len(items)


def read_cross_check(prompt, reply):
    numbers = [int(number) for number in re.findall(r"^(\d+)\. ", prompt, re.MULTILINE)]
    check = opinions.read(reply, numbers)
    assert check.remarks == reply.strip().rpartition("\n\n")[2]
    said = [
        " ".join([f"{o.number} {o.stance}", *(f"={n}" for n in o.duplicates)])
        for o in check.opinions
    ]
    return said or None


def read_ballot(prompt, reply):
    return votes.vote_in(reply, re.findall(r"^Proposal ([A-Z]):", prompt, re.MULTILINE))


def read_decision(prompt, reply):
    return decisions.decision_in(reply, re.findall(r"`DECISION: (\w+)`", prompt))


READERS = {
    "plan": read_plan,
    "review": read_review,
    "crosscheck": read_cross_check,
    "ballot": read_ballot,
    "decision": read_decision,
    "plain_decision": read_decision,
}


def read(kind, number):
    """Return None for a reply that would be asked for again."""
    texts = (FOLDER / kind / f"{number}.{side}.txt" for side in ("prompt", "reply"))
    return READERS[kind](*(path.read_text() for path in texts))


@pytest.mark.parametrize(("kind", "number"), CASES)
def test_no_reply_is_read_wrongly(kind, number):
    assert read(kind, number) in (EXPECTED[kind][number], None)


@pytest.mark.parametrize("kind", READERS)
def test_at_most_one_reply_in_twenty_is_asked_for_again(kind):
    stored = sorted(path.name[:2] for path in (FOLDER / kind).glob("*.reply.txt"))
    assert stored == sorted(EXPECTED[kind])
    unread = [number for number in stored if read(kind, number) is None]
    assert len(stored) >= 10
    assert 20 * len(unread) <= len(stored)


def test_the_stored_prompts_end_with_todays_instructions(tmp_path):
    shop = Shop(tmp_path)
    shop.create(check="pytest -q", yes=False).work()
    today = {"plan": shop.had("plan")[0].prompt}
    today["decision"] = decisions.request(["approve", "revise"])
    (shop.root / "shared.txt").write_text("changed\n")
    room = PureRoom("ann", "bob")
    reviewing.start_review(room, shop.root)
    heard = room.play(
        lambda seat, text: "1: agree\n2: agree" if "N: agree" in text else "1. A leak"
    )
    today |= {"review": heard[0][1], "crosscheck": heard[-1][1]}
    room = PureRoom("a", "b", "c", "d")
    room.start("consensus")
    today["ballot"] = room.play(lambda seat, text: "VOTE: A" if "VOTE:" in text else seat)[4][1]
    for kind, prompt in today.items():
        instructions = prompt.rpartition("\n\n")[2]
        assert (FOLDER / kind / "01.prompt.txt").read_text().rstrip().endswith(instructions), kind
