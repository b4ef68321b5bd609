import contextlib
import os

import pytest
from hypothesis import settings

from tests.support.api import open_api
from tests.support.sandbox import NO_KEYCHAIN, Sandbox

# Than Python and tmux.
NEED_MORE = (
    "real",
    "remote",
    "e2e/dashboard",
    "e2e/shells",
    "agent_tools/confined",
    "checks/sandboxed",
    "search/meaning",
)
# Each of these opens a room, which takes seconds. A bare `bin/test` runs those marked `quick`.
OPEN_ROOMS = (
    "e2e",
    "release/test_room.py",
    "docs/test_commands.py",
    "legacy/test_habits.py",
    "telegram/test_bot.py",
)
OF_PROVIDERS = ("ANTHROPIC_", "OPENAI_", "AZURE_OPENAI_", "OLLAMA_")
ABOUT_THE_WHOLE_ROOM = ("test_chat.py", "test_launcher.py", "test_habits.py", "test_bench.py")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--real-clis", action="store_true", help="also run what needs more than tmux")
    parser.addoption("--rooms", action="store_true", help="also run all that open a room in tmux")


def pytest_ignore_collect(collection_path, config):
    needs_more = any(collection_path == config.rootpath / "tests" / part for part in NEED_MORE)
    return True if needs_more and not config.getoption("--real-clis") else None


def pytest_collection_modifyitems(config, items):
    wants_more = any(map(config.getoption, ("--real-clis", "--rooms", "markexpr", "keyword")))
    if wants_more or config.args_source == config.ArgsSource.ARGS:
        return
    places = [config.rootpath / "tests" / part for part in OPEN_ROOMS]
    in_a_room = (item for item in items if any(map(item.path.is_relative_to, places)))
    left_out = {item for item in in_a_room if not item.get_closest_marker("quick")}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """Keep in-process code away from the developer's own rooms, settings, keys and tmux."""
    for name in list(os.environ):
        if name.startswith(("CSP_", "TMUX", "CODEX_", *OF_PROVIDERS)) and not name.startswith(
            "CSP_TEST_"
        ):
            monkeypatch.delenv(name)
    (tmp_path / "project" / ".git").mkdir(parents=True)
    monkeypatch.setenv("CSP_HOME", str(tmp_path / "csp"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", NO_KEYCHAIN)
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    monkeypatch.chdir(tmp_path / "project")


@pytest.fixture
def sandbox(request):
    keeps_the_chat = request.path.name in ABOUT_THE_WHOLE_ROOM
    with contextlib.closing(Sandbox(keeps_the_chat)) as sandbox:
        yield sandbox


@pytest.fixture
async def api(sandbox):
    async with open_api(sandbox) as api:
        yield api
