"""The table of abilities says what the suite has found, and the suite has left nothing out."""

from tests.real.suite import results
from tests.real.suite.results import Cell
from tools.docs import abilities


def test_every_cell_has_a_result_unless_its_driver_says_why_not():
    recorded = results.load()
    lacks = {cell: None if results.was_run(it) else it for cell, it in recorded.items()}
    assert lacks == {cell: cell.lack for cell in results.CELLS}, f"Run: {results.COMMAND}"


def test_a_cell_that_differs_from_the_usual_is_named_in_the_table():
    outcomes = dict.fromkeys(results.CELLS, results.WORKS)
    outcomes[Cell("codex", "clear", "diff")] = results.FAILS
    outcomes[Cell("codex", "limit", "usage")] = f"{results.IN_PART}: It does not count."
    del outcomes[Cell("codex", "wrapper", "reply")]
    section = abilities.section(outcomes)
    for shown in ("diff: **fails**", "usage: partly (1)", "reply: not run"):
        assert section.count(f"| yes, except {shown} |") == 1
    assert "\n1. It does not count.\n" in section
