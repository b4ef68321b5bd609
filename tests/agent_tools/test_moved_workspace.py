"""An API seat's tools, when the project moves under them."""

from pathlib import Path

from csp.agent_tools.tool_set import ToolSet
from csp.config.access_levels import Access
from csp.storage.home import RoomHome
from tests.support.repositories import make_repository


async def allow(request):
    return None


async def test_the_tools_follow_a_moved_project(tmp_path):
    project = make_repository(Path.cwd())
    bench = ToolSet(project, Access, allow, RoomHome.create().project_tracker.follower())
    project.rename(moved := tmp_path / "store")
    await bench.use("write", {"path": "new.txt", "content": "new"})
    assert (moved / "new.txt").read_text() == "new"
    assert "new.txt" in (await bench.use("git", {"action": "status"})).text


async def test_a_write_that_is_allowed_after_a_move_does_not_make_the_old_folder_again(tmp_path):
    async def move_and_allow(request):
        project.rename(tmp_path / "store")

    project = Path.cwd()
    bench = ToolSet(project, Access, move_and_allow, RoomHome.create().project_tracker.follower())
    outcome = await bench.use("write", {"path": "new.txt", "content": "new"})
    assert "has been moved or deleted" in outcome.text
    assert not project.exists()
