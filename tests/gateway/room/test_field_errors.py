"""A refusal about one input names its flag for a command, and its field for a form."""

import pytest

from csp.gateway.room.usage import budgets
from csp.gateway.rpc import json_rpc
from csp.protocol.errors import FieldError
from csp.protocol.usage import SetBudget
from tests.support.room import PureRoom

MODE = "params: {depth: {min: 1}}\nroles: {pair: 2}\nsteps: [{ask: pair, prompt: go}]"


def assert_is_about(field, error):
    sent = json_rpc.failure(1, error)["error"]
    assert f"--{field}" in sent["message"]
    assert sent["data"]["field"] == field
    assert "--" not in sent["data"]["problem"]


@pytest.mark.parametrize(
    ("field", "options"),
    [
        ("depth", {}),
        ("depth", {"depth": "deep"}),
        ("colour", {"depth": "1", "colour": "red"}),
        ("pair", {"depth": "1", "pair": ","}),
        ("pair", {"depth": "1", "pair": "ann,ann"}),
        ("pair", {"depth": "1", "pair": "ann"}),
        ("agents", {"depth": "1", "agents": "ann"}),
    ],
)
def test_an_option_of_a_run(field, options):
    with pytest.raises(FieldError) as refusal:
        PureRoom("ann", "bob").start("mine", source=MODE, **options)
    assert_is_about(field, refusal.value)


@pytest.mark.parametrize("limit", ["2,50", -1])
def test_a_limit_of_a_budget(limit):
    with pytest.raises(FieldError) as refusal:
        budgets.change_for(PureRoom().room, SetBudget(limits={"cost": limit}))
    assert_is_about("cost", refusal.value)
