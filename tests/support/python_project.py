"""A small Python project with a `src/` folder, and ways to install it in a virtual environment."""

import compileall
import fcntl
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

import setuptools

MODULE = "src/shop/__init__.py"
UNFINISHED = "import os\n\nTOTAL = 1\n"
RIGHT = "import os\n\nTOTAL = 2\n"
BROKEN = "import oss\n\nTOTAL = 1\n"
FILES = {
    ".gitignore": ".venv/\n*.egg-info/\n__pycache__/\nbuild/\n",
    "pyproject.toml": """\
[project]
name = "shop"
version = "1"
scripts = {shop = "shop.cli:main"}
""",
    MODULE: UNFINISHED,
    "src/shop/cli.py": "import shop\n\n\ndef main():\n    print('total', shop.TOTAL)\n",
    "tests/test_shop.py": """\
import unittest

import shop


class Shop(unittest.TestCase):
    def test_total(self):
        self.assertGreater(shop.TOTAL, 0)
""",
}


def make_environment(folder):
    """Return its `site-packages`."""
    venv.create(folder, symlinks=True)
    return Path(sysconfig.get_path("purelib", "venv", {"base": folder, "platbase": folder}))


def pip_install(environment, project, *flags):
    """Install with the real pip and setuptools, and with no network."""
    offline = ("--no-index", "--no-build-isolation", "--disable-pip-version-check", "--quiet")
    with tempfile.TemporaryDirectory() as home:
        subprocess.run(
            [environment / "bin/python", "-m", "pip", "install", *offline, "--use-pep517", *flags],
            env={"PATH": os.defpath, "HOME": home, "PYTHONPATH": build_tools()},
            cwd=project,
            check=True,
        )


def activated(environment, path=os.defpath):
    return {"VIRTUAL_ENV": str(environment), "PATH": f"{environment}/bin:{path}"}


def add_pip(site_packages):
    shutil.copytree(_unpacked_pip(), site_packages, dirs_exist_ok=True)


def build_tools():
    """Return a value for PYTHONPATH that has pip and setuptools, and nothing else."""
    packages = Path(setuptools.__file__).parents[1]

    def link(folder):
        for path in (*packages.glob("setuptools*"), packages / "_distutils_hack"):
            (folder / path.name).symlink_to(path)

    return f"{_made_once(f'setuptools-{setuptools.__version__}', link)}:{_unpacked_pip()}"


def _unpacked_pip():
    """Return the pip that Python comes with. In its wheel, it would be compiled at each start."""
    standard_library = sysconfig.get_path("stdlib", vars={"base": sys.base_prefix})
    wheels = sysconfig.get_config_var("WHEEL_PKG_DIR") or f"{standard_library}/ensurepip/_bundled"
    wheel = next(Path(wheels).glob("pip-*.whl"))

    def unpack(folder):
        shutil.unpack_archive(wheel, folder, "zip")
        compileall.compile_dir(folder, quiet=2)

    return _made_once(wheel.stem, unpack)


def _made_once(name, fill):
    """Return a folder that all workers share, and that lasts as long as the tests' environment."""
    folder = Path(sys.prefix, "test-cache", name)
    folder.parent.mkdir(exist_ok=True)
    with (folder.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            fill(unfinished := Path(tempfile.mkdtemp(dir=folder.parent)))
            unfinished.rename(folder)
    return folder
