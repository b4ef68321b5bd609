"""pip, pipx and `uv tool`. Each installs under a folder, and returns the path of `csp`.

They keep the caller's index and cache, and touch none of the caller's own tools.
"""

import os
import sys

from tools.install.sources import run


def pip(source, folder, *flags):
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin" / "python", "-m", "pip", "install", *flags, source)
    return folder / "bin" / "csp"


def pipx(source, folder):
    places = {f"PIPX_{name}": str(folder / name.lower()) for name in ("HOME", "BIN_DIR", "MAN_DIR")}
    own_backend = {"PIPX_DEFAULT_BACKEND": "pip"}  # it would take uv, which is tried apart
    run(
        "pipx", "install", "--python", sys.executable, source, env=os.environ | places | own_backend
    )
    return folder / "bin_dir" / "csp"


def uv(source, folder, *flags):
    places = {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
    run(
        "uv", "tool", "install", "--python", sys.executable, *flags, source, env=os.environ | places
    )
    return folder / "bin" / "csp"
