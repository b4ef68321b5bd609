"""The git tools. Git runs outside the confinement, so it must run nothing that a model wrote."""

import asyncio
import functools
import itertools
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import Field

from csp.agent_tools.tool_context import Repository, ToolContext, ToolOutput
from csp.git.listing import is_secret
from csp.git.runner import Git
from csp.protocol.errors import Refused
from csp.protocol.model import Input
from csp.protocol.text import shorten

_MOST_CHARS = 24_000
_KNOWN_FILTER = "lfs"
_PLAIN_DIFF = ("diff", "--no-color", "--no-ext-diff", "--no-textconv", "--ignore-submodules")
_LOOKS = {
    "status": ("status", "--short", "--branch", "--ignore-submodules"),
    "diff": _PLAIN_DIFF,
    "log": ("log", "--max-count=30", "--date=short", "--format=%h %ad %an: %s"),
    "blame": ("blame", "--no-textconv", "--no-ignore-revs-file", "--date=short"),
}


class GitRead(Input):
    """Ask git."""

    action: Literal["status", "diff", "log", "blame"]
    path: str = "."
    # With a colon it would name a file, which may be outside the workspace.
    revision: str = Field(default="", pattern=r"^(?:[\w@][\w./~^@{}-]*)?$", max_length=200)


class GitCommit(Input):
    """Commit these files, and no others."""

    message: str = Field(min_length=1)
    paths: list[str] = Field(min_length=1, max_length=500)


def repository_of(root: Path) -> Repository | None:
    """Find the workspace's repository. Call it before any command, which could make its own."""
    params = ("--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
    try:
        return Repository(*Git(str(root))("rev-parse", *params).split("\n"))
    except Refused:
        return None


async def read_git(context: ToolContext, params: GitRead) -> ToolOutput:
    path = await context.to_read(params.path)
    revision = [params.revision] if params.revision and params.action != "status" else []
    words = [*_LOOKS[params.action], *revision]
    if params.action == "diff" and revision:
        await _check_is_of_commits(context, params.revision)
    if params.action == "diff" and not is_secret(context.name(path)):  # else it was allowed
        output = await _diff_without_secrets(context, words, path)
    else:
        output = await _git(context, *words, "--", str(path))
    return ToolOutput(shorten(output, _MOST_CHARS) or "There is nothing.")


async def _check_is_of_commits(context: ToolContext, revision: str) -> None:
    """Refuse a blob or a tree. Its diff has other names than the files', which hides a secret."""
    ends = (await _git(context, "rev-parse", revision, "--")).removesuffix("--").split()
    try:
        await _git(context, "rev-parse", *(f"{end}^{{commit}}" for end in ends), "--")
    except Refused:
        raise Refused(f"{revision} is not a commit or a range of commits.") from None


async def _diff_without_secrets(context: ToolContext, diff: list[str], path: Path) -> str:
    secrets = [real for real in await _changed_secrets(context, diff) if real.is_relative_to(path)]
    if path in secrets:
        cause = "It was renamed from or to a file that may contain keys"
        await context.ask("", f"read {context.name(path)}", f"{cause}:\n{path}")
        secrets.remove(path)
    specs = [f":(literal){path}", *(f":(exclude,literal){real}" for real in secrets)]
    output = await _git(context, *diff, "--", *specs, GIT_LITERAL_PATHSPECS="0")
    left_out = (
        f"[{context.name(real)} changed too. It may contain keys. Name it to see its diff.]"
        for real in secrets
    )
    return "\n".join([output, *left_out]).lstrip("\n")


async def _changed_secrets(context: ToolContext, diff: list[str]) -> list[Path]:
    """Return them with both names of a rename.

    The whole repository is listed, since git sees no rename whose other name is left out.
    """
    listed = await _git(context, *diff, "--no-relative", "-M", "-l0", "--name-status", "-z", "--")
    top = Path(_repository(context).top)
    fields = iter(listed.split("\0"))
    secrets = []
    for status in fields:
        is_rename = re.fullmatch(r"R\d+", status)
        paths = [top / name for name in itertools.islice(fields, 2 if is_rename else 1)]
        if any(is_secret(context.name(real)) for real in paths):
            secrets += paths
    return list(dict.fromkeys(secrets))  # a file in conflict is listed twice


async def commit(context: ToolContext, params: GitCommit) -> ToolOutput:
    paths = [str(context.locate(path)) for path in params.paths]
    if folder := next(filter(os.path.isdir, paths), None):
        raise Refused(f"{folder} is a folder. Name each file.")
    filters = (await _git(context, "check-attr", "-z", "filter", "--", *paths)).split("\0")[2::3]
    if used := {*filters} - {"unspecified", "unset", _KNOWN_FILTER}:
        raise Refused(
            f"Git's filter {min(used)} would run on those files. Ask the human to commit it."
        )
    if not (diff := await _diff_to_commit(context, paths)):
        raise Refused("Those files have no changes.")
    subject = params.message.strip().partition("\n")[0]
    await context.ask("git_commit", f"commit: {subject}", f"{params.message}\n\n{diff}")
    if await _diff_to_commit(context, paths) != diff:
        raise Refused("The files were changed meanwhile, so nothing was committed. Try again.")
    identity = await asyncio.to_thread(Git(str(context.root)).identity)
    await _git(context, "update-index", "--add", "--remove", "--", *paths)
    done = await _git(context, *identity, "commit", f"--message={params.message}", "--", *paths)
    return ToolOutput(done)


async def _diff_to_commit(context: ToolContext, paths: list[str]) -> str:
    """Return the diff, made in a separate index so that the user's stays as it is."""
    with tempfile.TemporaryDirectory() as scratch:
        index = {"GIT_INDEX_FILE": f"{scratch}/index"}
        if await _git(context, "rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--"):
            await _git(context, "read-tree", "HEAD", **index)
        await _git(context, "add", "--", *paths, **index)
        return await _git(context, *_PLAIN_DIFF, "--cached", **index)


def _repository(context: ToolContext) -> Repository:
    if context.repository is None:
        raise Refused("The workspace was not in a git repository when this seat started.")
    return context.repository


async def _git(context: ToolContext, *words: str, **variables: str) -> str:
    top, own, _ = _repository(context)
    pinned = {"GIT_DIR": own, "GIT_WORK_TREE": top, "GIT_LITERAL_PATHSPECS": "1"}
    git = functools.partial(Git(str(context.root)), env=pinned | variables)
    return await asyncio.to_thread(lambda: git(*_without_filters(git), *words))


def _without_filters(git: Callable[..., str]) -> list[str]:
    """Turn git's filters off, since one such as nbstripout is a program in the workspace."""
    keys = git("config", "--list", "--name-only").split("\n")
    names = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
    return [
        word
        for name in sorted(names - {f"filter.{_KNOWN_FILTER}"})
        for setting in ("clean=", "smudge=", "process=", "required=false")
        for word in ("-c", f"{name}.{setting}")
    ]
