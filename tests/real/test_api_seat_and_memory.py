"""An API seat among real CLIs, and a memory that they share."""

import json

from tests.rig.dialogue import Reply
from tests.support.model import serving

FACT = "Staging runs Postgres 16 on port 6543."


def script(turn):
    if turn.tool_results:
        return Reply(f"The tool said: {turn.tool_results[0]}")
    if "Keep in mind" in turn.newest:
        return Reply(tool=("csp__remember", {"text": FACT}))
    if "Look it up" in turn.newest:
        return Reply(tool=("csp__search", {"query": "which port does the database use?"}))
    return Reply(f"The position of {turn.cli.upper()}.")


def test_an_api_seat_judges_a_debate_and_a_fact_of_claudes_reaches_codex_after_a_restart(rig):
    with serving(rig.root / "judge.jsonl") as judge:
        rig.configure(f'[timeouts]\nstart = 70\n[providers.stub]\nurl = "{judge.url}/v1"\n')
        rig.script, judge.script = script, lambda _: Reply("## Recommendation\nSpaces.")
        rig.up("claude", "codex", "judge=api:stub/one", wait=False)
        flags = "--rounds", "1", "--set", "judge=judge", "--json"
        run = json.loads(rig.csp("run", "debate", "Tabs or spaces?", *flags).stdout)
    assert (run["status"], run["result"]) == ("complete", "## Recommendation\nSpaces.")
    assert [turn["seat"] for turn in run["turns"]] == ["claude", "codex", "judge"]
    (asked,) = judge.turns
    assert all(f"The position of {cli}" in asked.text for cli in ("CLAUDE", "CODEX"))

    assert "Saved." in rig.ask("Keep in mind what you know.", to="claude")["claude"]
    rig.csp("down")
    rig.model.turns.clear()
    rig.up("--fresh", "codex")
    found = rig.ask("Look it up.", to="codex")["codex"]
    first = rig.turns("codex")[0]
    for text in (f"{first.system}\n{first.text}", found):
        assert FACT in text
        assert "MEMORY.md" in text
    assert "(MEMORY.md, claude, " in f"{first.system}\n{first.text}"
    assert "Spaces." in next(rig.work.glob(".csp/memory/log/*.md")).read_text()
