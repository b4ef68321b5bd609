"""Install the pinned agent CLIs and MCP servers, and the search's model. Safe to run again.

With CSP_TEST_NEWEST set, it installs the newest release of each CLI, in a folder of their own.
"""

import fcntl
import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ARCH = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine())
PINS = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@openai/codex": "0.177.3",
    "@google/gemini-cli": "0.72.0",
    "opencode-ai": "1.19.5",
    "@github/copilot": "1.0.102",
    "@earendil-works/pi-coding-agent": "1.11.0",
    "@qwen-code/qwen-code": "0.24.4",
    f"@kilocode/cli-linux-{ARCH}": "7.7.9",  # its wrapper package has no release of this version
}
NODE = 22  # pi and Qwen Code need this version or a later one
SERVER_PINS = {
    "@modelcontextprotocol/server-filesystem": "2026.8.31",
    "@playwright/mcp": "0.0.86",
}
SERVERS = ("mcp-server-filesystem", "playwright-mcp")
AIDER = "aider-chat==0.86.2"
MODEL, MODEL_FILES = "Xenova/all-MiniLM-L6-v2", ("tokenizer.json", "onnx/model_quantized.onnx")
# Postinstall scripts are skipped, so the native binaries are linked directly.
TARGETS = {
    "claude": "@anthropic-ai/claude-code-linux-{arch}/claude",
    "codex": "@openai/codex-linux-{arch}/vendor/*/bin/codex",
    "gemini": "@google/gemini-cli/bundle/gemini.js",
    "opencode": "opencode-linux-{arch}/bin/opencode",
    "copilot": "@github/copilot/npm-loader.js",
    "pi": "@earendil-works/pi-coding-agent/dist/bundle/cli.js",
    "qwen": "@qwen-code/qwen-code/cli-entry.js",
    "kilo": "@kilocode/cli-linux-{arch}/bin/kilo",
}


def folder():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    pinned = Path(os.environ.get("CSP_TEST_CLIS") or cache / "csp-test-clis").absolute()
    return pinned / "newest" if wants_the_newest() else pinned


def wants_the_newest():
    return bool(os.environ.get("CSP_TEST_NEWEST"))


def newest_of(package):
    return subprocess.check_output(["npm", "view", package, "version"], text=True).strip()


def find(root, name):
    pattern = TARGETS[name].format(arch=ARCH)
    return next((root / "node_modules").glob(pattern), None)


def install(root, pins, is_whole):
    root.mkdir(exist_ok=True)
    manifest = json.dumps({"private": True, "dependencies": pins})
    stamp = root / "installed.json"  # written last, so a broken run is done again
    if stamp.exists() and stamp.read_text() == manifest and is_whole:
        return
    if not shutil.which("npm"):
        sys.exit("Installing the agent CLIs needs npm, which is not on PATH.")
    stamp.unlink(missing_ok=True)
    shutil.rmtree(root / "node_modules", ignore_errors=True)
    (root / "package.json").write_text(manifest)
    flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock"]
    if subprocess.call(
        ["npm", "install", "--prefix", root, "--include=optional", *flags], cwd=root
    ):
        sys.exit(f"npm could not install {', '.join(pins)}.")
    stamp.write_text(manifest)


def install_servers(root):
    """They get a folder of their own, so that a new pin does not fetch the CLIs again."""
    commands = [root / "servers" / "node_modules" / ".bin" / name for name in SERVERS]
    install(root / "servers", SERVER_PINS, all(command.exists() for command in commands))
    return commands


def install_node(root):
    """Return the machine's Node if that is new enough, and otherwise one from conda-forge."""
    if machines := shutil.which("node"):
        version = subprocess.check_output([machines, "-p", "process.versions.node"], text=True)
        if int(version.partition(".")[0]) >= NODE:
            return Path(machines)
    prefix = root / f"node-{NODE}"
    if not (prefix / "bin" / "node").exists():
        if not shutil.which("micromamba"):
            sys.exit(f"The agent CLIs need Node {NODE} or later. Install it, or micromamba.")
        create = ["micromamba", "create", "--yes", "--quiet", "--channel", "conda-forge"]
        subprocess.run([*create, "--prefix", prefix, f"nodejs={NODE}"], check=True)
    return prefix / "bin" / "node"


def node():
    """Return the Node that runs the CLIs."""
    return str(folder() / "runtime" / "node")


def install_aider(root):
    """It pins all its dependencies, so it gets an environment of its own."""
    venv, stamp = root / "aider", root / "aider" / "installed.txt"
    wanted = AIDER.partition("==")[0] if wants_the_newest() else AIDER
    if wants_the_newest() or not (stamp.exists() and stamp.read_text() == wanted):
        uv, python = shutil.which("uv"), venv / "bin" / "python"
        bare = ["--without-pip"] if uv else []
        subprocess.run([sys.executable, "-m", "venv", "--clear", *bare, venv], check=True)
        pip = [python, "-m", "pip", "install", "--no-compile"]  # it imports a small part of it all
        installer = [uv, "pip", "install", "--python", python] if uv else pip
        if subprocess.call([*installer, "--quiet", wanted]):
            sys.exit("Could not install aider, which needs Python 3.12 or older.")
        stamp.write_text(wanted)
    return venv / "bin" / "aider"


def install_model(root):
    """Return the variables that lead a scratch user to it. Tests have no network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    for name in MODEL_FILES:
        if not try_to_load_from_cache(MODEL, name, root / "models"):
            hf_hub_download(MODEL, name, cache_dir=root / "models")
    return {"HF_HUB_CACHE": str(root / "models")}


def link(command, target):
    if target is None:
        sys.exit(f"npm delivered no {command.name} binary for this platform.")
    if not os.access(target, os.X_OK):
        target.chmod(0o755)
    command.parent.mkdir(exist_ok=True)
    if command.resolve() != target.resolve():
        command.unlink(missing_ok=True)
        command.symlink_to(os.path.relpath(target, command.parent))


def main():
    if platform.system() != "Linux" or not ARCH:
        sys.exit("The tests with real CLIs need Linux on x86_64 or aarch64.")
    root = folder()
    root.mkdir(parents=True, exist_ok=True)
    with (root / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        link(Path(node()), install_node(root))
        pins = PINS
        if wants_the_newest():
            pins = {package: newest_of(package) for package in PINS}
            print(*(f"{package} {version}" for package, version in pins.items()), sep="\n")
        install(root, pins, all(find(root, name) for name in TARGETS))
        for name in TARGETS:
            link(root / "bin" / name, find(root, name))
        link(root / "bin" / "aider", install_aider(root))
        for command in install_servers(root):
            link(root / "bin" / command.name, command)
        install_model(root)


if __name__ == "__main__":
    main()
