"""An index of 100,000 chunks: a warm query, and the work that one edit causes."""

import contextlib
import itertools
import os
import shutil
import sysconfig
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from huggingface_hub import constants

from csp.search import chunks, store
from csp.search.code import Code, indexable_text
from csp.search.model import EmbeddingModel
from tests.rig import install
from tools.bench.figure import Baseline, Figure, Target
from tools.bench.retrieval import QUESTIONS
from tools.bench.sampling import medians, milliseconds
from tools.bench.stage import Stage


def measure(effort):
    with Stage() as stage:
        stage.env |= install.install_model(install.folder())
        _copy_sources(stage.work, effort.of(100_000))
        with mock.patch.dict(os.environ, stage.env), contextlib.chdir(stage.work):
            files, count = _index(stage)
        stage.gateway()
        questions, edits = itertools.cycle(QUESTIONS), itertools.count()
        edited = stage.work / "aiohttp" / "connector.py"

        def query(text=None):
            found = stage.call("search.query", query=text or next(questions), kinds=["code"])
            assert found["hits"]
            assert not found["notes"], found["notes"]
            return found["hits"][0]["text"]

        def edit():
            name = f"added{next(edits)}"
            edited.write_text(f"def {name}():\n    return 1\n\n\n{edited.read_text()}")
            return name

        def after_an_edit():
            name = edit()
            return milliseconds(lambda: query(name).index(name))

        def command():
            edit()
            return stage.time(["csp", "index"], prints=", 1 changed")

        scan = partial(stage.time, [shutil.which("rg"), "-c", "keepalive", "."], "connector.py")
        query()
        warm, reindexed, once = medians(
            len(QUESTIONS), partial(milliseconds, query), after_an_edit, scan
        )
        [whole] = medians(effort.of(5), command)
    baseline, target = Baseline("one scan by ripgrep", once), Target("at most", 2)
    yield Figure(
        f"A warm query of {count:,} chunks in {files:,} files", warm, "ms", baseline, target
    )
    yield Figure("A re-index after one edit, until it is found", reindexed, "ms", baseline, target)
    yield Figure("The same by `csp index`, as a new process", whole, "ms", baseline, target)


def _copy_sources(tree, wanted):
    """The installed packages are real code, of which there is enough."""
    packages, count = Path(sysconfig.get_path("purelib")), 0
    for path in sorted(
        packages.rglob("*.py"), key=lambda path: ("aiohttp" not in path.parts, path)
    ):
        copy = tree / (name := str(path.relative_to(packages)))
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
        if (count := count + len(chunks.of_file(name, indexable_text(copy, name)))) >= wanted:
            return
    raise AssertionError(f"The installed packages have only {count} chunks.")


def _index(stage):
    """The vectors are random. Real ones would take half an hour, and be no faster to search."""
    with mock.patch.object(constants, "HF_HUB_CACHE", stage.env["HF_HUB_CACHE"]):
        model = EmbeddingModel(install.MODEL, 1, may_download=False)
    with contextlib.closing(Code()) as code:
        store.keep_folders(code.project, [code.project])
        list(code.refresh())
        code.index.use_model(model.version)
        missing = code.index.unembedded()
        rows = np.random.default_rng(0).normal(size=(len(missing), len(model.embed("size"))))
        rows = (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype("<f2")
        code.index.put_vectors(model.version, dict(zip(missing, map(bytes, rows), strict=True)))
        return code.index.size()
