"""examples/csp-parrot passes `csp profiles check` once it is installed. Broken copies fail."""

import os
import re
import shutil

import pytest

from tests.support import example_package


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    example_package.install(site := tmp_path_factory.mktemp("site"))
    return site


@pytest.fixture
def package(sandbox, installed):
    site = shutil.copytree(installed, sandbox.root / "site")
    path = os.pathsep.join([sandbox.env["PATH"], str(site / "bin")])
    sandbox.env |= {"PYTHONPATH": str(site), "PATH": path}
    return site / "csp_parrot"


def abilities(report, level):
    return re.findall(rf"(?m)^{level} +(long text|\w+)", report)


def test_the_example_passes_every_check(sandbox, package):
    report = sandbox.csp("profiles", "check", "parrot").stdout
    assert abilities(report, "ok") == [
        *("ready", "draft", "receipt", "reply", "long text"),
        *("usage", "interrupt", "state", "resume"),
    ], report
    assert 'Exact, from its transcript: "(scripted) You said: **' in report
    assert report.index("count from 1 to 1000") < report.index("ok ")


# How the report's line starts -> the file, a part of that file, and what replaces the part.
BUGS = {
    "ready": ("adapter.py", '"--log"', '"--logs"'),
    "draft": ("cli.py", "    chat.run()", "    os.system('stty -echo')\n    chat.run()"),
    "receipt": ("cli.py", 'input("you> ")', 'input("you> ") and os._exit(1)'),
    "reply The turn ended": ("adapter.py", '"reply", entry["text"]', '"reply", ""'),
    "reply The reply is not what": ("adapter.py", '"reply", entry["text"]', '"reply", entry["id"]'),
    "reply The reply is not exact": (
        "adapter.py",
        ".lines()]",
        ".lines() if 'ready' in line]",
    ),
    "long text": ("cli.py", "    words = n", "    assert 'line 59' not in newest\n    words = n"),
    "usage": ("adapter.py", "self.report_usage(", "slice("),
    "interrupt": ("parrot.yaml", r"\x03", r"\x07"),
    "resume It has `resume`, but": ("adapter.py", "self.session =", "self.unused ="),
    "resume After a restart": ("cli.py", "    chat = ", "    arguments.resume = None\n    chat = "),
}
QUICKEST = "reply The turn ended"
OTHERS = [pytest.param(fault, marks=pytest.mark.slow_start) for fault in BUGS if fault != QUICKEST]


@pytest.mark.parametrize("fault", [QUICKEST, *OTHERS])
def test_a_broken_copy_fails_the_check_of_what_is_broken(sandbox, package, fault):
    file, right, wrong = BUGS[fault]
    text = (package / file).read_text()
    assert right in text
    (package / file).write_text(text.replace(right, wrong))
    report = sandbox.csp("profiles", "check", "parrot", status=1).stdout
    assert f"FAULT {fault}" in " ".join(report.split()), report
