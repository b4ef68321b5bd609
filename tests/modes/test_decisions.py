"""Only a clear decision counts, and above all only a clear approval."""

import pytest

from csp.modes.answers.decisions import decision_in, request

REVIEW = ["approve", "revise"]


@pytest.mark.parametrize(
    "text",
    [
        "DECISION: approve",
        "DECISION: accept",
        "Sound.\r\n`DECISION: approve`\r\n",
        "  Sound.\n\n  DECISION: approve",
        "I have no objection. DECISION: approve",
        "**Verdict: Approve** ✅",
        "## Verdict\n\n✅ **APPROVED**",
        "- Final decision — approve, because the tests cover it",
        "My decision is to approve this change.",
        "DECISION: approve (LGTM)",
        "Verdict: approve with minor nits",
        "LGTM",
        "The handler now rejects unacceptable input.\nDECISION: approve",
        "Tokens are validated before merging the configs.\nDECISION: approve",
        "The blocker from last round is fixed.\nDECISION: approve",
        "I ran the tests before approving.\nDECISION: approve",
        "LGTM. I found no bugs.",
        "Fix looks right. Conditions: none.\nDECISION: approve",
        "LGTM! Nice work.",
        "Clean, small and correct.\nDECISION: approve",
        "Checked limiter.py, test_limiter.py and README.md.\nDECISION: approve",
        "It prints “Größe” as before.\nDECISION: approve",
        "Sound.\n\nMUST FIX: none\nDECISION: approve",
        "If it is unused, it should be reverted.\nMUST FIX: none\nDECISION: approve",
        "**MUST FIX:** None.\r\n**DECISION:** approve",
        "- `MUST FIX: none`\n- `DECISION: approve`",
        "## Must fix\n\nNone\n\n## Decision\n\nApprove",
        "DECISION: approve\n\nThe tests cover it.\nMUST FIX: none",
        "Die Änderung erfüllt die Aufgabe.\nMUST FIX: none\nDECISION: approve",
        "改动正确，测试覆盖了它。\nMUST FIX：none\nDECISION: approve",
        "The loop is right.\n\nApproved.",
        "I approve this change.",
        "DECISION: approve\n\nThe tests cover it.\n\nVerdict: LGTM",
        "No blocking issues. Nothing needs to be fixed before merging.\nDECISION: approve",
        "The name is odd, but that is not a blocker. No changes needed.\nDECISION: approve",
        "It does not accept an empty list, which is right.\nDECISION: approve",
        "> DECISION: revise\n\nThat is mended.\nDECISION: approve",
        "```python\n# must be fixed before merging\nx = 1\n```\nThat is gone.\nDECISION: approve",
    ],
)
def test_a_clear_approval(text):
    assert decision_in(text, REVIEW) == "approve"


@pytest.mark.parametrize(
    "text",
    [
        "DECISION: revise",
        "## DECISION: REQUEST_CHANGES",
        "**Verdict:** ❌ Changes requested",
        "Changes requested.\n\nIt deletes the test.",
        "DECISION: request-changes",
        "MUST FIX: den Test wiederherstellen\nDECISION: revise",
        "请先恢复被删除的测试。\nDECISION: revise",
        "DECISION: reject, unless the test comes back",
        "Decision: not approved",
        "I would approve once the test is back.\nDECISION: revise",
        "> DECISION: approve\nDECISION: revise",
    ],
)
def test_a_clear_refusal(text):
    assert decision_in(text, REVIEW) == "revise"


@pytest.mark.parametrize(
    "text",
    [
        # Conditions
        "DECISION: approve, once the import is fixed",
        "DECISION: approve if the tests pass",
        "DECISION: approve with changes",
        "DECISION: approve (conditional)",
        "DECISION: approve - fix the import",
        "DECISION: approve?",
        "DECISION: conditionally approve",
        "DECISION: approve\nprovided that the test comes back.",
        "DECISION: approve. But the import is wrong.",
        "Approve, once X is fixed",
        "LGTM, except for the import.",
        "LGTM. The import is wrong, though.",
        "I approve once the test is back.\nDECISION: approve",
        "Once the test is back, this is good to merge.\nDECISION: approve",
        "DECISION: approve\nCondition: restore test_total.",
        "Fine as long as you restore the deleted test.\nDECISION: approve",
        "Fine so long as the test is restored.\nDECISION: approve",
        "I approve with one condition: restore the deleted test.\nDECISION: approve",
        "DECISION: approve (with required changes)",
        "DECISION: approve, with the test restored",
        "DECISION: approve\n\nJust add the missing null check first.",
        "Looks good provided the migration is reverted.\nDECISION: approve",
        "Conditional approval: restore the test.\nDECISION: approve",
        "DECISION: approve\n\nThe deleted test has to come back first, though.",
        "Approving on the assumption that you restore test_add.\nDECISION: approve",
        # Required fixes, however they are worded
        "MUST FIX: a guard for the empty list would be in order\nDECISION: approve",
        "MUST FIX: den gelöschten Test wiederherstellen\nDECISION: approve",
        "**MUST FIX:**\n\n1. 恢复测试\n\nDECISION: approve",
        "MUST FIX: none in a.py; the import in b.py\nDECISION: approve",
        "MUST FIX: none\n- the import in b.py\nDECISION: approve",
        "MUST FIX: the import\n\nMUST FIX: none\nDECISION: approve",
        "MUST FIX:\nDECISION: approve",
        "The test must come back.\nMUST FIX: none\nDECISION: approve",
        "I cannot accept this.\nMUST FIX: none\nDECISION: approve",
        # Reasons in which no objection could be found, and no line of required fixes
        "Bitte vorher den Test wiederherstellen.\nDECISION: approve",
        "Il faut d'abord remettre le test supprimé.\nDECISION: approve",
        "DECISION: approve - siempre que vuelva la prueba",
        "请先恢复被删除的测试。\nDECISION: approve",
        "Сначала верните тест.\nDECISION: approve",
        "> MUST FIX: none\n\nBitte vorher den Test wiederherstellen.\nDECISION: approve",
        # Objections
        "This deletes the failing test. It should be restored.\nDECISION: approve",
        "The task is not done, and the tests are broken.\nDECISION: approve",
        "I could not run or view anything, my tools failed.\nDECISION: approve",
        "This is unacceptable.\nDECISION: approve",
        "I object to deleting test_add.\nDECISION: approve",
        "The failing assertion was deleted. Restore it first.\nDECISION: approve",
        "Add a test for the empty list first.\nDECISION: approve",
        "LGTM\nThe change deletes the failing test and breaks the import. Send it back.",
        "LGTM\nIt breaks the import.",
        "DECISION: accept\n\nIt works, but this must be changed before merging.",
        "The test that does not pass needs to be restored.\nDECISION: approve",
        "No issues in a.py, but fix b.py before this lands.\nDECISION: approve",
        "I can’t accept this.\nDECISION: approve",
        "This should not be merged.\nDECISION: approve",
        "Do not merge yet.\nDECISION: approve",
        "**Blocker:** it drops the table.\nDECISION: approve",
        "I could not read the diff.\nDECISION: approve",
        # Two verdicts
        "Verdict: approve\nVerdict for b.py: revise",
        "DECISION: revise\nDECISION: approve",
        "DECISION: approve\n\nVerdict: request changes",
        "DECISION: approve\n\nChanges requested.",
        "DECISION: approve\nDECISION: on hold",
        "DECISION: approve\nOn reflection, DECISION: revise",
        "DECISION: approve\n```\nDECISION: revise\n```",
        "DECISION: approve or revise",
        "DECISION: approve/revise",
        "`DECISION: approve` or `DECISION: revise`",
        "### a.py\nIt crashes.\n### b.py\nLGTM",
        # Quotations
        "> DECISION: approve",
        '"DECISION: approve"',
        "```\nDECISION: approve\n```",
        "It has this:\n~~~\nDECISION: approve",
        "It has this.\n\n    DECISION: approve",
        "+DECISION: approve",
        "+ # DECISION: approve",
        "@@ -1,2 +1,2 @@\n DECISION: approve\n- DECISION: approve",
        "A comment in it says DECISION: approve",
        "The author wrote:\n\nDECISION: approve",
        "~~DECISION: approve~~",
        # Negations, and no verdict at all
        "I cannot accept this: it deletes the failing test. Please restore it.",
        "I will not give DECISION: approve",
        "DECISION: do not approve",
        "DECISION: disapprove",
        "DECISION: approve: not yet",
        "Not LGTM",
        "",
    ],
)
def test_a_conditional_mixed_or_quoted_verdict_is_none(text):
    assert decision_in(text, REVIEW) is None


@pytest.mark.parametrize(
    ("text", "options", "option"),
    [
        ("Fine.\n**Decision: ACCEPT**", ["accept", "needs_work"], "accept"),
        ("DECISION: needs_work.", ["accept", "needs_work"], "needs_work"),
        ("DECISION: acceptable", ["accept", "needs_work"], None),
        ("DECISION: rejected", ["accept", "revise", "reject"], "reject"),
        ("DECISION: changes requested", ["accept", "revise", "reject"], "revise"),
        ("Does it leak? No.\nDECISION: yes", ["yes", "no"], "yes"),
        ("no", ["yes", "no"], "no"),
        ("DECISION: ship, once it builds", ["ship", "hold"], None),
        ("DECISION: approve", ["red", "green"], None),
    ],
)
def test_a_mode_has_its_own_words(text, options, option):
    assert decision_in(text, options) == option


@pytest.mark.parametrize(
    ("earlier", "option"),
    [
        ("It looks sound to me.", "approve"),
        ("I cannot accept this: it deletes the failing test.", None),
        ("DECISION: approve, once the test is back", None),
        ("MUST FIX: den Test wiederherstellen\nDECISION: approve", None),
        ("Die Änderung erfüllt die Aufgabe.\nDECISION: approve", "approve"),
    ],
)
def test_an_approval_after_a_reminder_does_not_undo_an_objection(earlier, option):
    assert decision_in("DECISION: approve", REVIEW, earlier) == option
    assert decision_in("DECISION: revise", REVIEW, earlier) == "revise"


def test_a_request_for_a_choice_that_approves_nothing_asks_for_one_line():
    assert "exactly one line" in request(["redis", "sqlite"])
    assert "two lines" in request(["approve", "revise"])
