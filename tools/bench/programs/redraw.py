"""Echo each key at the top of the screen, and repaint 6 KB below it 30 times a second."""

import itertools
import os
import select
import sys
import time
import tty

FRAME_SECONDS = 1 / 30


def frame(number):
    def cell(row, column):
        return f"\x1b[38;5;{100 + (row + column) % 100}m{number + row * column:08d} "

    rows = (
        f"\x1b[{row};1H" + "".join(cell(row, column) for column in range(10)) + "\x1b[K"
        for row in range(2, 31)
    )
    return f"\x1b[?2026h{''.join(rows)}\x1b[0m\x1b[?2026l".encode()


def show(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def main():
    frames = itertools.cycle([frame(number) for number in range(30)])
    tty.setraw(0)
    show(b"\x1b[?1049hready")
    due = time.monotonic()
    for key_number in itertools.count():
        while not select.select([0], [], [], max(due - time.monotonic(), 0))[0]:
            show(next(frames))
            due += FRAME_SECONDS
        show(b"\x1b[1;%dH%s" % (1 + 2 * (key_number % 50), os.read(0, 64)))


if __name__ == "__main__":
    main()
