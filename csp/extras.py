"""The optional parts of CSP, and how one that is missing gets installed."""

import re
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
_PINS = Path(__file__).resolve().parents[1] / "requirements" / "dev.txt"  # only a clone has them


def has(extra: Extra) -> bool:
    return all(map(util.find_spec, _MODULES[extra]))


def cure(extra: Extra) -> str:
    return f"{PURPOSES[extra]} needs the extra `{extra}`. Install it: csp install {extra}"


def require(extra: Extra) -> None:
    if not has(extra):
        raise CspError(cure(extra))


def install_command(extra: Extra) -> list[str]:
    """It names the extra's own packages, so it works however CSP itself was installed."""
    declared = (line.partition(";") for line in metadata.requires("csp-sidecar") or ())
    of_it = re.compile(rf"extra == .{extra}.")
    wanted = [package.strip() for package, _, marker in declared if of_it.search(marker)]
    wanted += ["--constraint", str(_PINS)] * _PINS.is_file()
    if uv := shutil.which("uv"):
        return [uv, "pip", "install", "--compile-bytecode", "--python", sys.executable, *wanted]
    if not util.find_spec("pip"):
        raise CspError(f"That needs uv on PATH, or pip: {sys.executable} -m ensurepip")
    return [sys.executable, "-m", "pip", "install", "--disable-pip-version-check", *wanted]
