"""What a user can install from: a wheel, an sdist and a git URL, each of the working tree."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PACKAGES = ("csp", "gateway", "sidecar", "modes")

_NO_GIT_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def run(*command, cwd="/", env=None):
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    assert not done.returncode, f"{' '.join(words)}\n{done.stdout}{done.stderr}"
    return done.stdout


def source_files():
    """Return each file of the product, by the path that it has once installed."""
    found = {}
    for package in PACKAGES:
        for folder, _, names in os.walk(ROOT / package):  # it follows none of the links in csp/
            for path in (Path(folder, name) for name in names if "__pycache__" not in folder):
                relative = path.relative_to(ROOT)
                found[str(relative if package == "csp" else "csp" / relative)] = path
    return found


def copy_tree(folder):
    """A build leaves files behind, and would pick up those of an earlier one."""
    tree = folder / "tree"
    for name in PACKAGES:
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, tree / name, symlinks=True, ignore=skipped)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tree)
    return tree


def sdist(folder):
    _build("sdist", copy_tree(folder), folder)
    return next(folder.glob("*.tar.gz"))


def wheel(folder):
    """From the sdist, so that a file which either one lacks is missed."""
    run("tar", "-xzf", sdist(folder), cwd=folder)
    _build("wheel", next(folder.glob("*/PKG-INFO")).parent, folder)
    return next(folder.glob("*.whl"))


def git_url(folder):
    tree, author = copy_tree(folder), ("-c", "user.name=CSP", "-c", "user.email=csp@localhost")
    for words in (["init"], ["add", "."], [*author, "commit", "--message", "The working tree"]):
        run("git", *words, cwd=tree, env=os.environ | _NO_GIT_SETTINGS)
    return f"git+{tree.as_uri()}"


def _build(kind, tree, folder):
    build = f"import sys, setuptools.build_meta as backend; backend.build_{kind}(sys.argv[1])"
    run(sys.executable, "-P", "-c", build, folder, cwd=tree)
