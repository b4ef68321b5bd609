"""Install CSP outside the checkout, as a user would, and use it. `bin/check-install` runs this."""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

from tools.install import installers, sources, uses, wheels

SOURCES = (sources.wheel, sources.sdist, sources.git_url)
INSTALLERS = (installers.uv, installers.pip, installers.pipx)
PINNED = ("--constraint", sources.ROOT / "requirements" / "run.txt")


def check(make_source, install, *flags, with_extras=False):
    began = time.monotonic()
    print(f"{make_source.__name__} with {install.__name__}: ", end="", flush=True)
    with tempfile.TemporaryDirectory(prefix="csp-install") as scratch:
        csp = install(make_source(Path(scratch)), Path(scratch, "installed"), *flags)
        uses.is_whole(csp)
        uses.holds_a_debate(csp)
        if with_extras:
            uses.gets_its_extras(csp, "uv" if install is installers.uv else None)
    print(f"passed{', with both extras,' * with_extras} in {time.monotonic() - began:.0f} s")


def main():
    parser = argparse.ArgumentParser(prog="bin/check-install", description=__doc__)
    every_way = "a wheel, an sdist and a git URL, each with pip, pipx and uv, and with no pins"
    parser.add_argument("--all", action="store_true", help=every_way)
    if not parser.parse_args().all:
        if shutil.which("uv"):
            wheels.check_macs()
        check(sources.wheel, installers.uv if shutil.which("uv") else installers.pip, *PINNED)
        return
    if missing := [tool for tool in ("git", "pipx", "uv") if not shutil.which(tool)]:
        parser.error(f"--all needs these on PATH: {', '.join(missing)}")
    wheels.check_all()
    for install in INSTALLERS:
        for make_source in SOURCES:
            check(make_source, install, with_extras=make_source is sources.wheel)


if __name__ == "__main__":
    main()
