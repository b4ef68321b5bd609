"""What keeps the project in shape: light imports, a whole wheel, and CLIs named in one place."""

import itertools
import re
import subprocess
import sys
import zipfile

import pytest

from tools.install import sources
from tools.install.sources import PROJECT, ROOT


def imported_by(*command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *command],
        input="",
        capture_output=True,
        text=True,
        check=False,
    )
    return set(re.findall(r"\d \| +\d+ \| +(\w+)", done.stderr))


@pytest.mark.parametrize("command", [["send", "hi"], ["status"], ["log"]])
def test_frequent_commands_import_only_the_standard_library(command):
    modules = imported_by("-P", "-m", "csp", *command) - imported_by("-c", "pass")
    assert modules - sys.stdlib_module_names == {"csp"}
    assert not modules & {"asyncio", "http", "subprocess", "dataclasses", "shutil"}


def test_the_hook_imports_only_the_standard_library():
    modules = imported_by("-I", "-S", ROOT / "sidecar" / "hook.py")
    assert "socket" in modules
    assert modules <= sys.stdlib_module_names


def test_no_cli_is_named_in_code_outside_the_profiles():
    names = r"(?i)claude|codex|gemini|opencode|aider|copilot|qwen|\b(?:kilo|pi)\b"
    for name, path in sources.source_files().items():
        if path.suffix == ".py" and not name.startswith("csp/sidecar/profiles/"):
            code = re.sub(r'(?s)""".*?"""|#[^\n]*', "", path.read_text())
            assert not re.search(names, code), path


def test_a_wheel_from_the_sdist_holds_every_source_file_and_the_licences(tmp_path):
    with zipfile.ZipFile(sources.wheel(tmp_path)) as wheel:
        names = wheel.namelist()
    assert {name for name in names if ".dist-info/" not in name} == sources.source_files().keys()
    licences = {name.partition(".dist-info/licenses/")[2] for name in names} - {""}
    assert licences == {"LICENSE", "gateway/web/static/vendor/LICENSES.txt"}


def test_the_lowest_pins_are_the_minimum_version_of_each_dependency():
    """A floor that was raised without `bin/pin`, or that no release meets, would go untested."""
    pins = (ROOT / "requirements" / "lowest.txt").read_text()
    extras = PROJECT["optional-dependencies"].values()
    for line in itertools.chain(PROJECT["dependencies"], *extras):
        name, floor = re.match(r"([\w.-]+).*?>=([\d.]+)", line).groups()
        assert re.search(rf"(?m)^{name}=={re.escape(floor)}\b", pins), line


def test_nothing_tells_anyone_to_install_csp_from_an_index():
    """The name `csp` there is someone else's, and `csp-sidecar` is not published."""
    by_name = re.compile(
        r"\b(?:(?:pip3?|pipx|uv tool|brew) (?:install|run)|uv add|uvx)"
        r"(?: --?[\w-]+)* ['\"]?csp(?:-sidecar)?(?![\w/-])"
    )
    for wrong in ("pip install csp", "uvx csp up", "pipx install --force 'csp-sidecar[agent]'"):
        assert by_name.search(wrong)
    texts = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *sources.source_files().values()]
    assert [path for path in texts if by_name.search(path.read_text(errors="replace"))] == []
