"""Install examples/csp-parrot into a folder, from its wheel. pip itself would take much longer.

usage: example_package.py FOLDER

FOLDER then goes on PYTHONPATH, and FOLDER/bin on PATH.
"""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "examples" / "csp-parrot"
_BUILD = "import setuptools.build_meta as backend; backend.build_wheel('dist')"


def install(site):
    with tempfile.TemporaryDirectory() as scratch:
        leftovers = shutil.ignore_patterns("build", "*.egg-info", "__pycache__")
        tree = shutil.copytree(SOURCE, Path(scratch, "tree"), ignore=leftovers)
        subprocess.run([sys.executable, "-c", _BUILD], cwd=tree, check=True, capture_output=True)
        with zipfile.ZipFile(next(tree.glob("dist/*.whl"))) as wheel:
            wheel.extractall(site)
    (site / "bin").mkdir()
    (package,) = metadata.distributions(path=[str(site)])
    for entry in package.entry_points.select(group="console_scripts"):
        code = f"from {entry.module} import {entry.attr}\n{entry.attr}()\n"
        (site / "bin" / entry.name).write_text(f"#!{sys.executable}\n{code}")
        (site / "bin" / entry.name).chmod(0o755)


if __name__ == "__main__":
    install(Path(sys.argv[1]))
