"""Questions about aiohttp's source: is the right file among the first five hits?"""

import shutil
import statistics
import subprocess
import tomllib
from collections import Counter
from pathlib import Path

import aiohttp

from csp.parsing.keywords import keywords
from csp.protocol.search import Hits
from csp.protocol.usage import FEWEST_BYTES_A_TOKEN
from tests.rig import install
from tools.bench.figure import Baseline, Figure, Target
from tools.bench.stage import Stage

QUESTIONS = tomllib.loads(Path(__file__).with_name("questions.toml").read_text())
TOP = 5


def measure(_):
    with Stage() as stage:
        stage.env |= install.install_model(install.folder())
        shutil.copytree(Path(aiohttp.__file__).parent, stage.work, dirs_exist_ok=True)
        stage.time(["csp", "index"], prints="chunks")
        stage.gateway()
        keyword_share, keyword_tokens = _judge(lambda question: _ripgrep(stage.work, question))
        share, tokens = _judge(lambda question: _search(stage, question))
        stage.configure('[search]\nmodel = ""')
        share_of_words, _ = _judge(lambda question: _search(stage, question))
    work = f"The right file is in the top {TOP}, of {len(QUESTIONS)} questions about aiohttp"
    yield Figure(work, share, "%", target=Target("at least", 80))
    baseline = Baseline("ripgrep, by keywords", keyword_share)
    yield Figure("The same, beside the baseline", share, "%", baseline)
    yield Figure("The same without the extra", share_of_words, "%", baseline)
    baseline = Baseline(f"ripgrep's lines in its top {TOP} files", keyword_tokens)
    yield Figure("Returned for a question, median", tokens, "tokens", baseline)


def _judge(search):
    found = {question: search(question) for question in QUESTIONS}
    right = [bool(set(paths) & set(QUESTIONS[question])) for question, (paths, _) in found.items()]
    sizes = [len(text.encode()) / FEWEST_BYTES_A_TOKEN for _, text in found.values()]
    return 100 * statistics.mean(right), statistics.median(sizes)


def _search(stage, question):
    found = Hits(**stage.call("search.query", query=question, kinds=["code"], limit=TOP))
    assert not found.notes, found.notes
    return [hit.path for hit in found.hits], found.in_words


def _ripgrep(tree, question):
    """Files rank by how many of the keywords they have, and then by their matching lines."""

    def run(*arguments):
        command = ["rg", "--ignore-case", "--fixed-strings", "--with-filename", *arguments]
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        return subprocess.run(command, cwd=tree, check=False, **options).stdout

    words, lines = Counter(), Counter()
    for word in keywords(question):
        for path, count in (line.split(":") for line in run("--count", word).splitlines()):
            words[path] += 1
            lines[path] += int(count)
    paths = sorted(words, key=lambda path: (-words[path], -lines[path], path))[:TOP]
    return paths, run("--heading", "-n", *(f"-e{word}" for word in keywords(question)), *paths)
