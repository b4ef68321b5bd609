"""What an installed `csp` must be able to do, with no checkout in sight."""

import contextlib
import json
import os
import shlex
import shutil
import urllib.request
from pathlib import Path

from tests.support.sandbox import Sandbox
from tools.install.sources import PROJECT, ROOT, run, source_files

_STATIC = ROOT / "gateway" / "web" / "static"
_NEEDED_BY = {
    "agent": "csp.api_seat.session, anthropic, openai",
    "search": "onnxruntime, tokenizers",
}


def is_whole(csp):
    (site,) = csp.resolve().parents[1].glob("lib/python*/site-packages")
    for name, source in source_files().items():
        assert (site / name).read_bytes() == source.read_bytes(), name
    assert run(csp, "--version") == f"csp {PROJECT['version']}\n"


def holds_a_debate(csp):
    with contextlib.closing(Sandbox()) as sandbox:
        sandbox.install("csp", shlex.quote(str(csp)))
        opened = sandbox.start("csp", "up", "--detach")
        for command, folder in (
            ("modes", "modes/builtin"),
            ("profiles", "sidecar/profiles"),
        ):
            listed = sandbox.csp(command, "list").stdout
            assert not [path for path in (ROOT / folder).glob("*.yaml") if path.stem not in listed]
        assert "practice agents" in opened.communicate()[0]
        done = sandbox.csp("run", "debate", "Tabs or spaces?", "--rounds", 1, "--json")
        debate = json.loads(done.stdout)
        assert {turn["seat"] for turn in debate["turns"]} == {"scripted-a", "scripted-b"}
        assert "(scripted)" in debate["result"]
        sandbox.pane("chat").see("(scripted)")
        _serves_the_dashboard(sandbox.call("room.status")["url"])
        sandbox.csp("down")


def gets_its_extras(csp, tool=None):
    """Only the tool that installed it is on PATH, as for a user who has no other."""
    folder = csp.parent / "only"
    folder.mkdir()
    if tool:
        (folder / tool).symlink_to(shutil.which(tool))
    for extra, modules in _NEEDED_BY.items():
        run(csp, "install", extra, env=os.environ | {"PATH": str(folder)})
        run(csp.resolve().with_name("python"), "-c", f"import {modules}")
    is_whole(csp)


def _serves_the_dashboard(url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    pages = {"": Path("index.html")}
    for path in (path.relative_to(_STATIC) for path in _STATIC.rglob("*.*")):
        pages |= {} if path.suffix == ".txt" else {f"static/{path}": path}
    for page, path in pages.items():
        with direct.open(f"{url}/{page}") as answer:
            assert answer.read() == (_STATIC / path).read_bytes(), page
