import pytest

from tests.mcp.client.kit import Box, old
from tests.mcp.client.old_server import serve_http


@pytest.fixture
async def toolbox(tmp_path):
    """Makes a toolbox from the tables of its servers."""
    made = []

    def make(**servers):
        made.append(Box(tmp_path / "logs", **servers))
        return made[-1]

    yield make
    for box in made:
        await box.close()


@pytest.fixture
def site():
    site = serve_http()
    yield site
    site.shutdown()
    site.server_close()


@pytest.fixture(params=["stdio", "http"])
def either(request):
    """The table of the old server, over each transport."""
    return old() if request.param == "stdio" else {"url": request.getfixturevalue("site").url}
