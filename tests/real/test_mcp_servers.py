"""The gateway's MCP client, with servers that others wrote."""

import functools
import os
import re
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from tests.mcp.client.kit import Box, is_gone, until
from tests.rig import install
from tests.rig.netns import isolated
from tests.support.sandbox import PATIENCE

PAGE = """<title>Counter</title>
<button onclick="document.title = 'Pressed ' + 6 * 7">Press</button>"""


@pytest.fixture
async def start(tmp_path):
    """Makes a toolbox of one pinned server, with a scratch home."""
    assert isolated(), "Real servers run only without a network. Use `bin/test --all`."
    made = []

    def start(name, program, *arguments):
        command = [str(install.folder() / "bin" / program), *map(str, arguments)]
        table = {"command": command, "env": {"HOME": str(tmp_path)}, "timeout": PATIENCE}
        made.append(Box(tmp_path / "logs", **{name: table}))
        return made[-1]

    yield start
    for box in made:
        await box.close()


@pytest.fixture
def page(tmp_path):
    (tmp_path / "project" / "index.html").write_text(PAGE)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "project")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}/"
        site.shutdown()


async def test_the_reference_filesystem_server(start, tmp_path):
    box, note = start("files", "mcp-server-filesystem", "."), tmp_path / "project" / "note.txt"
    await box.call("files__write_file", {"path": str(note), "content": "héllo"})
    assert note.read_text() == "héllo"
    assert (await box.call("files__read_text_file", {"path": "note.txt"})).text == "héllo"
    missing = await box.call("files__read_text_file", {"path": "missing.txt"})
    assert missing.is_error
    assert "ENOENT" in missing.text
    risks = {tool.name.removeprefix("files__"): tool.risk for tool in (await box.tools()).tools}
    tiers = [risks[name] for name in ("read_text_file", "create_directory", "write_file")]
    assert tiers == ["read", "write", "danger"]


async def test_playwrights_server_drives_chromium(start, page):
    chromium = shutil.which("chromium")
    assert chromium, "This test needs chromium on PATH"
    flags = ["--headless", "--isolated", "--executable-path", chromium]
    if os.geteuid() == 0:  # as in the rig's namespace. Chromium's sandbox refuses root
        flags.append("--no-sandbox")
    before = set(psutil.Process().children(recursive=True))
    box = start("browser", "playwright-mcp", *flags)
    opened = await box.call("browser__browser_navigate", {"url": page})
    assert "Page Title: Counter" in opened.text
    snapshot = await box.call("browser__browser_snapshot", {})
    button = re.search(r'button "Press" \[ref=(\w+)\]', snapshot.text)[1]
    clicked = await box.call("browser__browser_click", {"target": button})
    assert "Page Title: Pressed 42" in clicked.text
    screenshot = await box.call("browser__browser_take_screenshot", {})
    assert "image" in [block["type"] for block in screenshot.content]
    started = set(psutil.Process().children(recursive=True)) - before
    await box.close()
    await until(lambda: all(map(is_gone, started)))
