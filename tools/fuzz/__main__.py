"""Fuzz one parser with atheris, which is no dependency of the project.

    .venv-dev/bin/python -m tools.fuzz commands|text|journal [libFuzzer's flags]

Keep what it finds as a test in `test_findings.py`.
"""

import importlib
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["csp.gateway", "csp.protocol"]):
    target = importlib.import_module(f"tools.fuzz.{sys.argv[1]}")

with tempfile.TemporaryDirectory() as corpus:
    for number, example in enumerate(target.examples()):
        Path(corpus, str(number)).write_bytes(example)
    atheris.Setup([sys.argv[0], corpus, "-max_total_time=150", *sys.argv[2:]], target.check)
    atheris.Fuzz()
