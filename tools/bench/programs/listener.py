"""Read lines at a prompt, and tell a FIFO when each was entered.

usage: listener.py FIFO
"""

import sys
import time

if __name__ == "__main__":
    with open(sys.argv[1], "w", buffering=1) as fifo:
        while True:
            line = input("> ")
            print(time.clock_gettime(time.CLOCK_MONOTONIC), line, file=fifo)
            print("heard")
