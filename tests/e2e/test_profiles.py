"""From an unknown CLI to a working profile, and the files that a profile has installed."""

import re
from pathlib import Path

import pytest

MANUAL = (Path(__file__).parents[2] / "docs/extending/profile.md").read_text()


@pytest.mark.slow_start
def test_the_manuals_profile_passes_its_check_and_a_wrong_one_shows_the_screen(sandbox, tui):
    sandbox.install("mycli", "plain-tui mycli.jsonl")
    profile = re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1]

    sandbox.write("csp/profiles/mycli.yaml", profile.replace("'^>'", "'^❯'"))
    report = sandbox.csp("profiles", "check", "mycli", status=1).stdout
    assert "FAULT ready" in report
    assert "| > ‸" in report

    sandbox.write("csp/profiles/mycli.yaml", profile)
    report = sandbox.csp("profiles", "check", "mycli").stdout
    assert 'ok    reply      Read from its screen: "heard 1"' in report
    assert "ok    draft" in report
    assert re.search(r"mycli +\S+mycli.yaml +\S+/bin/mycli", sandbox.csp("profiles").stdout)
    assert not list(sandbox.root.glob("csp/rooms/*"))
    sandbox.until(lambda: not sandbox.processes(), "every process to end")


def test_setup_says_what_it_writes_asks_and_can_be_undone(sandbox):
    def files():
        return {path.relative_to(sandbox.home) for path in sandbox.home.rglob("*")}

    sandbox.write("home/.gemini/settings.json", "{}")
    before = files()
    refused = sandbox.csp("setup", "gemini", stdin="\n", status=1)
    assert f"It will write {sandbox.home}/.gemini/extensions/csp/hooks/hooks.json" in refused.stdout
    assert files() == before

    sandbox.csp("setup", "gemini", stdin="Y\n")
    assert "set up already" in sandbox.csp("setup", "gemini").stdout
    (sandbox.home / ".gemini/extensions/csp/hooks/hooks.json").write_text("the user's change")
    assert (
        "different from CSP's version" in sandbox.csp("setup", "gemini", "--undo", status=1).stdout
    )
    sandbox.csp("setup", "gemini", "--undo", "--yes")
    assert files() == before
    assert "needs no setup" in sandbox.csp("setup", "claude").stdout
