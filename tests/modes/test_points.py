"""Lists and cross-checks, as models really write them. No words of either may be lost."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from csp.modes.answers import lists, opinions, points
from csp.modes.answers.points import Point, Points


@pytest.mark.parametrize(
    ("answer", "items", "remarks"),
    [
        (
            "Two things:\n\n1. one\n   more\n   - inner\n2) two\n\nDone.",
            ["one\nmore\n- inner", "two"],
            "Two things:\n\nDone.",
        ),
        ("### 1. Leak\n- at a.py\n### 2. Race", ["Leak\n- at a.py", "Race"], ""),
        ("### 1. Leak\nIn a.py.\n\nOverall, sound.", ["Leak\nIn a.py."], "Overall, sound."),
        ("### 1. Leak\n## Open questions\n1. Why?", ["Leak"], "## Open questions\n1. Why?"),
        ("1. leak\nOverall it is sound.", ["leak"], "Overall it is sound."),
        ("1. leak\n\n**Open questions**\n\n1. Why?", ["leak"], "**Open questions**\n\n1. Why?"),
        ("1. leak\n\n**Style**\n\n2. typo", ["leak", "Style: typo"], ""),
        ("- leak\n\nQuestions:\n1. Why?", ["leak"], "Questions:\n1. Why?"),
        ("It leaks.\n\nQuestions:\n1. Why?", ["It leaks."], "Questions:\n1. Why?"),
        ("1. leak\n\nThese are fine:\n- imports", ["leak"], "These are fine:\n- imports"),
        ("## Summary\nOne bug.\n\n1. leak", ["leak"], "## Summary\nOne bug."),
        ("## Findings\n1. leak\n## Minor\n1. typo", ["leak", "Minor: typo"], ""),
        ("**1. Leak**\n\n1. Open it.\n\n**2. Race**", ["**Leak**\n\n1. Open it.", "**Race**"], ""),
        ("1. **A**\n\nIn a.py.\n\n2. b\n\nFix: lock", ["**A**\n\nIn a.py.", "b\n\nFix: lock"], ""),
        ("Finding 1: leak\nFinding 2: race", ["leak", "race"], ""),
        ("- one\n```\n- code\n```", ["one\n```\n- code\n```"], ""),
        ("It leaks.", ["It leaks."], ""),
        ("None of the locks is released.", ["None of the locks is released."], ""),
        ("None, except that it leaks.", ["None, except that it leaks."], ""),
        ("No issues found:\n1. but it leaks", ["but it leaks"], ""),
        ("LGTM, but it divides by zero.", ["LGTM, but it divides by zero."], ""),
        ("LGTM. b.py:3 divides by zero.", ["LGTM. b.py:3 divides by zero."], ""),
        ("No issues, save one: a leak.", ["No issues, save one: a leak."], ""),
        ("Questions aside, one fault:\n1. leak", ["leak"], "Questions aside, one fault:"),
        ("No faults found.\n\n- b.py:3 leaks", ["b.py:3 leaks"], ""),
        ("**NONE**", [], ""),
        ("No issues found.", [], ""),
        ("1. None", [], ""),
        ("NONE\n\nNotes\n- I ran no tests.", [], "NONE\n\nNotes\n- I ran no tests."),
        ("NONE\n\n## Notes\n1. I ran no tests.", [], "NONE\n\n## Notes\n1. I ran no tests."),
        ("I read both files.\n\nNONE", [], "I read both files.\n\nNONE"),
        ("It leaks.\n\nNotes:\nNONE", ["It leaks."], "Notes:\nNONE"),
    ],
)  # fmt: skip
def test_an_answer_is_split_into_items_and_remarks(answer, items, remarks):
    assert lists.split(answer) == (items, remarks)


@pytest.mark.parametrize(
    ("line", "stance", "twins", "reason"),
    [
        ("1: agree", "agree", (), ""),
        ("`1: agree (same as 4)`", "agree", (4,), ""),
        ("1 - I agree, but only on Windows", "agree", (), "but only on Windows"),
        ("- **#1** — Partially agree. It is stale, but", "partly", (), "It is stale, but"),
        ("**1:** Disagree, because taste", "disagree", (), "because taste"),
        ("- Finding 1: I don't agree", "disagree", (), ""),
        ("| 1 | agree | it leaks |", "agree", (), "it leaks"),
        ("1. **The leak** — confirmed", "agree", (), "**The leak** — confirmed"),
        ("### 1\n\nDisagree.\nIt is closed.", "disagree", (), "It is closed."),
        ("1: cannot verify without the caller", "unsure", (), "without the caller"),
        ("1. same as #3 and 4", None, (3, 4), ""),
        ("1: duplicate of 4; disagree", "disagree", (4,), ""),
        ("1: agree, and not the same as 4", "agree", (), "and not the same as 4"),
        ("1: agree, same as 99", "agree", (), "same as 99"),
        ("1: duplicate key at 4 is odd", None, (), "duplicate key at 4 is odd"),
    ],
)
def test_an_opinion(line, stance, twins, reason):
    assert opinions.read(line, range(1, 6)) == ([(1, stance, twins, reason)], "")


def test_one_line_may_judge_several_points_and_the_rest_is_a_remark():
    check = opinions.read("I ran it.\n1, 3-4: agree\n\n2 tests fail, too.\n9: agree", range(1, 6))
    assert [opinion.number for opinion in check.opinions] == [1, 3, 4]
    assert check.remarks == "I ran it.\n2 tests fail, too.\n9: agree"


def merged():
    texts = [("style", "ann"), ("leak", "ann"), ("it leaks", "bob"), ("race", "bob")]
    made = [Point(number, text, [seat]) for number, (text, seat) in enumerate(texts, 1)]
    answers = {
        "bob": "1: disagree, taste\n2: same as 3",
        "cyd": "1: disagree\n2: disagree, it is closed\n3: disagree, by `with`\n4: hmm",
    }
    checks = {seat: opinions.read(text, range(1, 5)) for seat, text in answers.items()}
    return points.merge(made, checks, {"bob": [1, 2], "cyd": [1, 2, 3, 4]})


def test_merged_points_keep_their_numbers_and_every_reason():
    assert str(Points(merged())) == (
        "1. style\n"
        "   - Raised by ann.\n"
        "   - Disputed by bob: taste\n"
        "   - Disputed by cyd.\n"
        "2. leak\n"
        "   - Also written as: it leaks\n"
        "   - Raised by ann, bob.\n"
        "   - Disputed by cyd: it is closed\n"
        "     by `with`\n"
        "\n"
        "(3 is the same as 2.)\n"
        "\n"
        "4. race\n"
        "   - Raised by bob.\n"
        "   - cyd adds: hmm\n"
        "   - Not checked by cyd."
    )


def test_ranked_points_say_which_numbers_they_had():
    first, _ = str(Points(points.by_support(merged()), is_ranked=True)).split("\n2. race")
    assert first.startswith("1. leak")
    assert first.endswith("It was 2 and 3 in the cross-check.")


SHAPES = ["", "```", "---", "NONE", "{}", "   {}", "1. {}", "2: agree, {}", "1: disagree {}"]
SHAPES += ["2: same as 1 {}", "- {}", "## {}", "### 1. {}", "**{}**", "**2. {}**", "{}:"]
SHAPES += ["Overall {}", "Open questions: {}", "## Notes", "## Findings", "| 1 | {} | agree |"]


@given(st.lists(st.sampled_from(SHAPES), max_size=12))
def test_whatever_its_shape_no_word_of_an_answer_is_lost(shapes):
    answer = "\n".join(shape.format(f"word{n}x") for n, shape in enumerate(shapes))
    words = set(re.findall(r"word\d+x", answer))
    assert set(re.findall(r"word\d+x", str(lists.split(answer)))) == words

    check = opinions.read(answer, [1, 2])
    made = [Point(1, "leak", ["ann"]), Point(2, "race", ["bob"])]
    shown = Points(points.merge(made, {"bob": check}, {"bob": [1]}), remarks=[("", check.remarks)])
    assert set(re.findall(r"word\d+x", str(shown))) == words
