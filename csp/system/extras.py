"""The optional parts of CSP, and how one that is missing gets installed."""

import platform
import re
import shlex
import shutil
import sys
from importlib import metadata, util
from pathlib import Path
from typing import Literal

from csp.protocol.errors import CspError

Extra = Literal["agent", "search"]

PURPOSES: dict[Extra, str] = {"agent": "An API seat", "search": "Search by meaning"}
_MODULES: dict[Extra, tuple[str, ...]] = {
    "agent": ("pydantic_ai", "anthropic", "openai"),
    "search": ("huggingface_hub", "numpy", "onnxruntime", "tokenizers"),
}
_PINS = Path(__file__).resolve().parents[2] / "requirements" / "dev.txt"  # only a clone has them


def has(extra: Extra) -> bool:
    return all(map(util.find_spec, _MODULES[extra]))


def require(extra: Extra) -> None:
    if not has(extra):
        fix = f"Install it: csp install {extra}"
        raise CspError(f"{PURPOSES[extra]} needs the extra `{extra}`. {fix}")


def install_command(extra: Extra) -> list[str]:
    """Return a command that names the extra's packages. An index may give CSP's name to anyone."""
    if extra == "search":
        _check_for_onnxruntime()
    # A build tool puts the extra last among a requirement's conditions. The others must be kept.
    of_it = re.compile(rf"\s*(;|and)\s*extra == .{extra}.$")
    declared = metadata.requires("csp-sidecar") or ()
    wanted = [of_it.sub("", line) for line in declared if of_it.search(line)]
    pins = ["--constraint", str(_PINS)] if _PINS.is_file() else []
    return [*_installer(), *wanted, *pins]


def _check_for_onnxruntime() -> None:
    """Refuse where onnxruntime has no build, since an installer would not say why it fails."""
    if (sys.platform, platform.machine()) == ("darwin", "x86_64") and sys.version_info >= (3, 14):
        raise CspError(
            "On an Intel Mac, search by meaning needs Python 3.13 or older. Install CSP with "
            "that: in a clone, `CSP_PYTHON=3.13 bin/csp install search` does both."
        )


def _installer() -> list[str]:
    """Choose pip or uv. Outside a virtual environment, only pip can use the user's site."""
    uv = shutil.which("uv")
    has_pip = util.find_spec("pip")
    if uv and (sys.prefix != sys.base_prefix or not has_pip):
        return [uv, "pip", "install", "--compile-bytecode", "--python", sys.executable]
    if not has_pip:
        get_pip = shlex.join([sys.executable, "-m", "ensurepip"])
        raise CspError(f"That needs uv on PATH, or pip. To get pip: {get_pip}")
    return [sys.executable, "-P", "-m", "pip", "install", "--disable-pip-version-check"]
