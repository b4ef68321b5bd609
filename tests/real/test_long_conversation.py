"""A day with each CLI: its window fills, its instructions change, and its room closes."""

import contextlib
import json
import re
from dataclasses import replace

import pytest

from csp.gateway.room.usage import prices
from csp.protocol.usage import UsageTotals
from tests.real.drivers import await_its_housekeeping, has_counted_all
from tests.rig.dialogue import Reply
from tests.rig.rig import Rig

TURNS = range(1, 31)
EDITED_BEFORE = (1, 4, 18)  # the last while the room is closed
RESTARTED_BEFORE = 18
FILLED_BY = (8, 25)
REVOKED = re.compile("gave you before no longer apply|replaces all rules and instructions")
BY_ITSELF = "Nothing is left to do."


def instructions_for(turn):
    return f"Follow style guide {max(n for n in EDITED_BEFORE if n <= turn)} here."


def answers_in(request):
    return [int(n) for n in re.findall(r"Answer (\d+):", request)]


def model_of_the_last_request(stub):
    in_the_path = re.search(r"/models/(.+):", stub.last_path)  # as Google's API has it
    return in_the_path[1] if in_the_path else json.loads(stub.last_request)["model"]


@pytest.fixture
def rig():
    """The CLIs run as a user's do, with their animations, launchers and catalogues."""
    with contextlib.closing(Rig()) as rig:
        rig.tune_the_engines()
        yield rig


@pytest.mark.slow_start
def test_thirty_turns_with_compactions_edits_and_a_restart(rig, cli, driver):
    requests, models = {}, {}

    def reply_to(n):
        filling = driver.fills_the_window if n in FILLED_BY else Reply()
        text = (
            f"Answer {n}: **bold**, `code`, 你好 🎉\n\n    indented {n}\n\n{filling.text}The end."
        )
        return replace(filling, text=text)

    def script(turn):
        asked = [int(n) for n in re.findall(r"question (\d+)", turn.newest)]
        if not asked or asked[-1] in requests:  # it has compacted, and goes on unasked
            return Reply(BY_ITSELF)
        requests[asked[-1]] = rig.model.last_request
        models[asked[-1]] = model_of_the_last_request(rig.model)
        return reply_to(asked[-1])

    rig.script = script
    for name, text in driver.project_files:
        (rig.work / name).write_text(text)
    for n in TURNS:
        if n == RESTARTED_BEFORE:
            await_its_housekeeping(rig, cli)
            rig.csp("down")
        (rig.work / "CSP.md").write_text(instructions_for(n))
        if n in (1, RESTARTED_BEFORE):
            rig.up(*[cli] * (n == 1))
        assert rig.ask(f"question {n}") == {cli: reply_to(n).text}
        if n in FILLED_BY and driver.compacts_by:
            rig.await_idle()
            rig.pane(cli).command(driver.compacts_by[0])
    rig.await_idle()

    posted = [message["content"] for message in rig.log() if message["from"] == cli]
    assert [text for text in posted if text != BY_ITSELF] == [reply_to(n).text for n in TURNS]
    assert posted.count(BY_ITSELF) == len(rig.turns()) - len(TURNS)
    for n, request in requests.items():
        assert "in a group chat with: human" in request, f"no briefing in turn {n}"
        assert instructions_for(n) in request, f"no current CSP.md in turn {n}"
        outdated = set(re.findall(r"Follow style guide \d+ here\.", request)) - {
            instructions_for(n)
        }
        assert not outdated or REVOKED.search(request), f"{outdated} in turn {n}"
    for n in FILLED_BY:
        assert min(answers_in(requests[n])) not in answers_in(requests[n + 2]), "no compaction"
    assert (RESTARTED_BEFORE - 1 in answers_in(requests[RESTARTED_BEFORE])) == bool(driver.resumes)
    rig.until(lambda: has_counted_all(rig, cli), f"the counts to be {rig.model.billed(cli)}")
    model = models[TURNS[-1]]
    has_a_price = prices.cost_of(model, UsageTotals(input_tokens=1)) is not None
    assert bool(rig.call("usage.get")["seats"][cli]["cost_usd"]) == has_a_price, model
