"""A flood of coloured output, with and without a sidecar between."""

import time
from functools import partial

from csp.storage.locations import csp_command
from tools.bench.console import START_SECONDS, console
from tools.bench.figure import Baseline, Figure, Target
from tools.bench.sampling import medians
from tools.bench.stage import Stage

# It floods at a key, so that no start-up is timed, and then stays, so that no ending is.
FLOOD = ["sh", "-c", "stty -echo; printf ready; read _; cat coloured; read _"]


def measure(effort):
    text = _coloured(effort.of(20_000_000))
    expected = text.replace(b"\n", b"\r\n")
    with Stage() as stage:
        stage.gateway()
        (stage.work / "coloured").write_bytes(text)
        trial = partial(_rate, stage, expected=expected, pause=effort.share * START_SECONDS)
        wrapped = csp_command("wrap", "--", *FLOOD)
        ours, bare = medians(effort.of(7), partial(trial, wrapped), partial(trial, FLOOD))
    work = f"{len(text) / 1e6:.0f} MB of coloured output"
    yield Figure(work, ours, "MB/s", Baseline("a bare PTY", bare), Target("at least", 0.5))


def _coloured(size):
    """Numbered lines with 10 SGR codes each."""
    words = b" ".join(b"\x1b[3%dmcoloured text\x1b[0m" % colour for colour in range(1, 6))
    line = b"%08d " + words + b"\n"
    return b"".join(line % number for number in range(size // len(line % 0)))


def _rate(stage, command, expected, pause):
    chunks, size = [], 0
    with console(stage, command) as terminal:
        terminal.read_until(b"ready")
        time.sleep(pause)
        started = time.perf_counter()
        terminal.write(b"\r")
        while size < len(expected) and (chunk := terminal.read()):
            chunks.append(chunk)
            size += len(chunk)
        seconds = time.perf_counter() - started
    assert b"".join(chunks) == expected, "The output was changed on its way"
    return size / 1e6 / seconds
