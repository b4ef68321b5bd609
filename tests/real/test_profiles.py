"""Each built-in profile passes its check, and still works if a new release drops one sign."""

import json

import pytest

from csp.sidecar import profiles
from tests.rig import install
from tests.rig.dialogue import CLIS, Reply

NO_STATE = "reports_state: false\n"


@pytest.mark.slow_start
def test_each_built_in_profile_passes_its_check(rig, cli):
    slow = Reply("".join(f"{number}\n\n" for number in range(100)), seconds=40)
    rig.script = lambda turn: slow if turn.newest.endswith("a line.") else Reply("marmalade")
    report = rig.csp("profiles", "check", cli).stdout
    passed = {line[6:17].strip() for line in report.splitlines() if line.startswith("ok ")}
    abilities = {"ready", "draft", "receipt", "reply", "long text", "interrupt", "state"}
    assert passed == abilities | ({"usage", "resume"} if cli != "aider" else set()), report
    assert ("delivered without keys" in report) == profiles.load(cli).delivers_without_keys
    assert "Exact, from its" in report
    assert not list(rig.root.glob("csp/rooms/*"))


@pytest.mark.slow_start
def test_doctor_reads_the_tested_version_from_each_cli(rig):
    agents = json.loads(rig.csp("doctor", "--json").stdout)["agents"]
    found = {agent["name"]: agent["version"] for agent in agents if agent["name"] in CLIS}
    assert found.keys() == set(CLIS)
    assert all(found.values()), agents
    if not install.wants_the_newest():
        assert found == {cli: profiles.load(cli).tested_version for cli in CLIS}


@pytest.mark.parametrize(
    ("cli", "change", "source"),
    [
        ("claude", NO_STATE + "reads_reports: false", "hook"),
        ("codex", NO_STATE + "reads_reports: false", "hook"),
        ("gemini", NO_STATE + "titles: null", "transcript"),
        ("aider", NO_STATE + "paste_mode_is_state: false", "transcript"),
        ("claude", "hooks: null", "transcript"),
        ("claude", "hooks: null\nadapter: null", "screen"),
        ("codex", "hooks: null", "screen"),
        ("gemini", "adapter: null\nreports_prompts: false", "screen"),
        ("opencode", NO_STATE + "adapter: null\nreports_prompts: false", "screen"),
        ("aider", "adapter: null", "screen"),
    ],
    ids=lambda value: value.split()[-2].strip(":") if ":" in value else value,
)
@pytest.mark.slow_start
def test_without_one_sign_the_next_takes_over(rig, cli, change, source):
    rig.write(f"csp/profiles/{cli}.yaml", change)
    (rig.work / ".gitignore").write_text(".aider*\n")  # with no adapter, aider asks to add that
    rig.script = lambda turn: Reply(f"Answer number {len(rig.turns())}.", seconds=1)
    rig.up(cli)
    for number in (1, 2):
        assert f"Answer number {number}." in rig.ask(f"question {number}")[cli]
    assert [turn.newest for turn in rig.turns()] == [f"[from human] question {n}" for n in (1, 2)]
    assert rig.log()[-1]["source"] == source


def test_a_screen_that_is_no_longer_known_holds_until_the_human_forces_a_delivery(rig):
    rig.write("csp/profiles/claude.yaml", "screen: {box: {glyph: '^changed'}}")
    rig.up("claude", wait=False)
    rig.until(lambda: "without keys" in rig.seat("claude").get("delivery", ""), "its start to end")
    first = rig.send("one")
    rig.await_delivery(first, "claude", "held", "unknown")
    assert "the cursor is in no input box" in rig.csp("explain", "claude").stdout
    rig.pane("chat").enter("/force claude")
    rig.await_delivery(first, "claude", "answered")
    rig.await_delivery(rig.send("two"), "claude", "held", "unknown")
    assert [turn.newest for turn in rig.turns()] == ["[from human] one"]
