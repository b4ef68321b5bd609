"""Check that no supported machine needs a compiler, by resolving for it from wheels alone."""

import itertools
import os
import subprocess

from tools.install.sources import ROOT

INTEL_MAC = "x86_64-apple-darwin"
APPLE_SILICON = "aarch64-apple-darwin"
MACHINES = (INTEL_MAC, APPLE_SILICON, "x86_64-manylinux_2_28", "aarch64-manylinux_2_28")
PYTHONS = ("3.11", "3.12", "3.13", "3.14")


def check_macs():
    """Look for each pin, with the Python that Homebrew's formula has on each kind of Mac."""
    for machine, python in ((INTEL_MAC, "3.13"), (APPLE_SILICON, "3.14")):
        _resolve(machine, python, "requirements/dev.txt", "requirements/run.txt", "--no-deps")
    print("wheels: found for both kinds of Mac")


def check_all():
    for machine, python in itertools.product(MACHINES, PYTHONS):
        has_search = (machine, python) != (INTEL_MAC, "3.14")
        extras = ["--all-extras"] if has_search else ["--extra", "agent"]
        # As bin/csp and Homebrew install it, as `csp install` adds to that, and as bin/test does.
        _resolve(machine, python, "requirements/run.txt")
        _resolve(machine, python, "pyproject.toml", *extras, "--constraint", "requirements/dev.txt")
        _resolve(machine, python, "requirements/dev.txt")
    print(f"wheels: found for {len(MACHINES)} kinds of machine, and Python {', '.join(PYTHONS)}")


def _resolve(machine, python, *wanted):
    target = ("--python-platform", machine, "--python-version", python)
    done = subprocess.run(
        ["uv", "pip", "compile", "--quiet", "--only-binary", ":all:", *target, *wanted],
        cwd=ROOT,
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, f"{wanted[0]} for Python {python} on {machine}: {done.stderr}"
