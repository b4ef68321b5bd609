"""The daily log stays out of git's way, and its old results out of briefings."""

import asyncio
from datetime import date
from pathlib import Path

from csp.gateway.room.prompts import briefings
from tests.support.hub import open_gateway
from tests.support.repositories import git, make_repository, write_files
from tests.support.room import PureRoom
from tests.support.sandbox import until

MODE = "roles: {agents: 0+}\nsteps:\n  - {id: out, run: echo forty-two}\nresult: '{{ out }}'\n"
OLD_LOG = """# 2026-01-02

- code-review, complete: The retry loop never ends. _(csp, 09:00, room shop #7)_
- "Ship on Friday?" was denied. _(human, 09:05, room shop #9)_
"""


async def run_a_mode():
    """Return the text of the log once it has the result."""
    async with open_gateway() as gateway:
        await gateway.call("run.start", mode="echo", source=MODE, topic="The question")
        await asyncio.to_thread(until, (gateway.parts.home.path / "logged").exists)
        return "".join(path.read_text() for path in gateway.parts.files.memory.log_files())


async def test_a_logged_result_does_not_show_in_git_status():
    project = make_repository(Path.cwd(), {".gitignore": "!*.md\n"})
    assert "forty-two" in await run_a_mode()
    assert git(project, "status", "--porcelain") == ""


async def test_a_log_that_the_user_has_committed_is_not_changed():
    project = make_repository(Path.cwd(), {f".csp/memory/log/{date.today()}.md": OLD_LOG})
    assert "forty-two" in await run_a_mode()
    assert git(project, "status", "--porcelain") == ""


async def test_opening_a_room_hides_an_earlier_releases_log_but_not_the_facts():
    project = make_repository(Path.cwd())
    write_files(project / ".csp/memory", {"log/2026-01-02.md": OLD_LOG, "MEMORY.md": "- Tabs."})
    async with open_gateway():
        assert git(project, "status", "--porcelain", "-uall") == "?? .csp/memory/MEMORY.md"


def test_a_briefing_has_the_logs_decisions_and_none_of_its_results():
    write_files(Path.cwd(), {".csp/memory/log/2026-01-02.md": OLD_LOG})
    room = PureRoom("ann")
    room.send("What about the retry loop?")
    told = "\n".join(part.text for part in briefings.full(room.room, room.seat("ann")))
    assert "Ship on Friday?" in told
    assert "never ends" not in told
