"""`python -m tests.rig [COMMAND ...]`: a shell, or a command, with `csp` and the CLIs on PATH."""

import contextlib
import signal
import subprocess
import sys

from tests.rig.netns import isolate
from tests.rig.rig import Rig

isolate()
signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the command
for number in (signal.SIGTERM, signal.SIGHUP):  # exit through the clean-up
    signal.signal(number, lambda received, _: sys.exit(128 + received))
with contextlib.closing(Rig()) as rig:
    print(f"The model's requests are logged in {rig.model.log}", file=sys.stderr)
    sys.exit(subprocess.call(sys.argv[1:] or ["bash"], env=rig.env, cwd=rig.work))
