"""`csp index`: index this project's code, for `csp search`."""

import argparse
import contextlib
import functools
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from csp.cli import startup
from csp.cli.support import local_search, values
from csp.cli.support.output import warn
from csp.client.retries import RoomClosed
from csp.config import csp_toml
from csp.protocol.errors import CspError
from csp.protocol.text import count
from csp.search import store, summaries
from csp.search.code import Code
from csp.search.memory import Memory
from csp.search.searcher import load_model
from csp.search.source import IndexProgress, Source
from csp.storage import home
from csp.storage.home import RoomHome

if TYPE_CHECKING:
    from csp.search.model import EmbeddingModel

EPILOG = """
Run this once to build the index and download the model. After that, each search updates the index.
Binaries, secrets and files that git ignores are skipped.

examples:
  csp index
  csp index ../api ../web  # search these too, from now on
  csp index --summarise claude src  # costs one turn for each file that has no summary
"""
_MAX_THREADS = 8  # a small model gains nothing from more


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", nargs="*", metavar="FOLDER", help="folders to add (default: this project)")
    add("--watch", action="store_true", help="keep running, and index each change")
    add(
        "--summarise",
        "--summarize",
        metavar="SEAT",
        type=values.seat,
        help="have this seat write a short summary of each file, and index those too",
    )
    add("--forget", action="store_true", help="remove these folders from the index")
    add("--rebuild", action="store_true", help="delete the index first")


def run(arguments: argparse.Namespace) -> None:
    room = RoomHome.find(arguments.room)
    room.check_is_here()
    named = [Path(name).resolve() for name in arguments.folders] or [home.project_root()]
    if arguments.summarise and not room.is_open():
        raise RoomClosed(room)
    local_search.enter_project(room)
    code = Code()
    (_forget if arguments.forget else _add)(code.project, named)
    model = _model()
    with contextlib.ExitStack() as stack:
        for source in filter(None, (code, Memory(), local_search.history_of(room))):
            stack.callback(source.close)
            if arguments.rebuild:
                source.delete()
            _update(source, model)
        _report(code)
        if seat := arguments.summarise:
            names = summaries.lacking(code, named)
            code.with_recovery(lambda: _show_progress(summaries.write(code, room, seat, names)))
            _update(code, model)
            print(f"{seat} has summarised {count(len(names), 'file')}.")
        if arguments.watch:
            _watch(code, model)


def _add(project: Path, named: list[Path]) -> None:
    for folder in named:
        if not (folder.is_dir() and str(folder).isprintable()):
            raise CspError(f"{folder} cannot be indexed. Name a folder that exists.")
    known = store.folders(project)
    if new := [folder for folder in named if folder not in known]:
        store.keep_folders(project, [*known, *new])


def _forget(project: Path, named: list[Path]) -> None:
    known = store.folders(project)
    if unknown := next((folder for folder in named if folder not in known), None):
        raise CspError(f"{unknown} is not indexed. The indexed folders are: {_listed(known)}.")
    store.keep_folders(project, [folder for folder in known if folder not in named])


def _model() -> "EmbeddingModel | None":
    startup.warn_if_untrusted()
    name = csp_toml.load().search.model
    threads = min(os.cpu_count() or 1, _MAX_THREADS)
    try:
        return load_model(name, threads, may_download=True)
    except CspError as error:
        warn(f"Only keyword search will work. {error}")
        return None


def _update(source: Source, model: "EmbeddingModel | None") -> None:
    def steps() -> Iterator[IndexProgress]:
        yield from source.refresh()
        yield from source.embed(model) if model else ()

    source.with_recovery(lambda: _show_progress(steps()))


def _watch(code: Code, model: "EmbeddingModel | None") -> None:
    from csp.search import watching  # it brings anyio along

    print("Watching for changes. Ctrl-C stops.", flush=True)
    for _ in watching.changes(code):
        _update(code, model)
        if code.changed:
            _report(code)


def _show_progress(steps: Iterable[IndexProgress]) -> None:
    """Show progress: on a terminal in one line, and in a log with a line for each tenth."""
    is_live = sys.stderr.isatty()
    last_tenth = None
    write = functools.partial(print, file=sys.stderr, flush=True)
    try:
        for work, done, total in steps:
            line = f"{work}: {done:,} of {total:,}"
            if is_live:
                write(f"\r{line}\x1b[K", end="")
            elif last_tenth != (work, 10 * done // total):
                last_tenth = (work, 10 * done // total)
                write(line)
    finally:
        write("\r\x1b[K" if is_live else "", end="")


def _report(code: Code) -> None:
    files, chunks = code.index.size()
    size = f"{count(files, 'file')} in {count(chunks, 'chunk')}"
    print(f"{size}, {code.changed} changed: {_listed(store.folders(code.project))}", flush=True)


def _listed(folders: list[Path]) -> str:
    return ", ".join(str(path) if path.is_dir() else f"{path} (gone)" for path in folders) or "none"
