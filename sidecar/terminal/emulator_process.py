"""The process behind `EmulatedScreen`: sizes and output in, views out, until its input ends."""

import contextlib
import pickle
import sys

from csp.sidecar.screen.emulator import Emulator


def main() -> None:
    emulator = None
    with contextlib.suppress(EOFError):
        while True:
            size, output = pickle.load(sys.stdin.buffer)
            emulator = emulator or Emulator(size)
            emulator.resize(size)
            emulator.write(output)
            pickle.dump(emulator.view(), sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
