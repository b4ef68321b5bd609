"""Send numbered messages as the owner, and log each acknowledgement. It can be killed at any time.

usage: sender.py NAME SEED SEAT ...

It sends as many as the file `allowance` says, and goes on from its own log when started again.
"""

import itertools
import json
import random
import sys
import time
from pathlib import Path

from csp.client import http_sync
from csp.protocol.errors import Unreachable
from csp.storage.home import RoomHome


def send(room, word, seats):
    while True:
        try:
            return http_sync.call(room, "message.send", {"content": word, "to": seats, "key": word})
        except (Unreachable, TimeoutError):
            continue


def main(name, seed, *seats):
    room, log = RoomHome.find(), Path(f"{name}.jsonl")
    with log.open("a", buffering=1) as acknowledged:
        for number in itertools.count(len(log.read_text().splitlines())):
            while number >= int(Path("allowance").read_text()):
                time.sleep(0.02)
            word = f"<{name}-{number}>"
            chance = random.Random(seed + word)  # a repeat must go to the same seats
            to = [chance.choice(seats)]  # only one, since a retry cannot name a seat
            sent = send(room, word, to)
            acknowledged.write(json.dumps({"word": word, "to": to, "seq": sent["seq"]}) + "\n")
            time.sleep(chance.uniform(0, 0.05))


if __name__ == "__main__":
    main(*sys.argv[1:])
