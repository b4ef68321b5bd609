import contextlib
import gc
import os

import pytest
from hypothesis import settings

from tests.support.api import open_api
from tests.support.sandbox import NO_KEYCHAIN, Sandbox

PROVIDER_PREFIXES = ("ANTHROPIC_", "OPENAI_", "AZURE_OPENAI_", "OLLAMA_")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
Sandbox.forks_commands = True


def pytest_addoption(parser):
    parser.addoption("--real-clis", action="store_true", help="also run what needs more than tmux")
    parser.addoption("--rooms", action="store_true", help="also run all that open a room in tmux")
    parser.addoption("--goals", action="store_true", help="also run all that play a whole goal")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keep the garbage collector away from the modules and the tests, which last to the end."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    """Leave out what was not asked for. Run the slow kinds first, so that workers end together."""
    yield
    unwanted = {item for item in items if not is_wanted(item, config)}
    config.hook.pytest_deselected(items=list(unwanted))
    items[:] = sorted((item for item in items if item not in unwanted), key=slowness, reverse=True)


def is_wanted(item, config):
    if config.getoption("--real-clis"):
        return True
    if item.get_closest_marker("needs_more"):
        folder = config.invocation_params.dir
        named = {(folder / argument.partition("::")[0]).resolve() for argument in config.args}
        return bool(named & {item.path, item.path.parent})
    has_paths = config.args_source == config.ArgsSource.ARGS
    is_asked_for = has_paths or any(map(config.getoption, ("--rooms", "markexpr", "keyword")))
    if is_asked_for or item.get_closest_marker("quick"):
        return True
    if item.get_closest_marker("whole_goal"):
        return config.getoption("--goals")
    return not item.get_closest_marker("room")


def slowness(item):
    return [bool(item.get_closest_marker(name)) for name in ("needs_more", "room", "whole_goal")]


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """Keep in-process code away from the developer's own rooms, settings, keys and tmux."""
    for name in list(os.environ):
        if name.startswith(("CSP_", "TMUX", "CODEX_", *PROVIDER_PREFIXES)) and not name.startswith(
            "CSP_TEST_"
        ):
            monkeypatch.delenv(name)
    (tmp_path / "project" / ".git").mkdir(parents=True)
    monkeypatch.setenv("CSP_HOME", str(tmp_path / "csp"))
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))  # no project lies above
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", NO_KEYCHAIN)
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    monkeypatch.chdir(tmp_path / "project")


@pytest.fixture
def sandbox(request):
    keeps_the_chat = bool(request.node.get_closest_marker("chat"))
    has_a_supervisor = not request.node.get_closest_marker("no_supervisor")
    with contextlib.closing(Sandbox(keeps_the_chat, has_a_supervisor)) as sandbox:
        yield sandbox


@pytest.fixture
async def api(sandbox):
    async with open_api(sandbox) as api:
        yield api
