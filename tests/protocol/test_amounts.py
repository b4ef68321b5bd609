"""How limits are read, and how costs are written."""

import pytest

from csp.protocol.errors import Refused
from csp.protocol.usage import BudgetUse, UsageTotals, read_limit


@pytest.mark.parametrize(
    ("unit", "text", "limit"),
    [("cost", "$2.50", 2.5), ("tokens", "1.5M", 1_500_000), ("minutes", " Off ", None)],
)
def test_a_limit_is_read_as_people_write_it(unit, text, limit):
    assert read_limit(unit, text) == limit


@pytest.mark.parametrize(
    ("unit", "text", "problem"),
    [
        ("minutes", "5m", "Write it like 90"),
        ("tokens", "1.5", "not a whole number of tokens"),
        ("cost", "9" * 14, "too large.*write `none`"),
    ],
)
def test_a_limit_that_cannot_be_meant_is_refused_with_the_reason(unit, text, problem):
    with pytest.raises(Refused, match=problem):
        read_limit(unit, text)


def test_a_tiny_cost_is_not_shown_as_nothing():
    assert UsageTotals(cost_usd=0.00002).cost_in_words == "<$0.0001"


def test_a_cost_that_is_partly_unknown_says_so():
    total = UsageTotals(cost_usd=1.5, priced_usd=1.5) + UsageTotals(cost_usd=None)
    assert total.cost_in_words == "$1.50 + unknown"


@pytest.mark.parametrize(
    ("unit", "text"), [("minutes", "1m30s of 10m00s of work"), ("cost", "$1.50 of $10.00")]
)
def test_the_use_of_a_budget_is_written_in_its_unit(unit, text):
    assert str(BudgetUse(scope="room", unit=unit, spent=1.5, limit=10)) == text
